// RUN: stepc-opt %s --split-input-file --fuse-kernels --convert-to-exec --elide-copies > %t.before
// RUN: stepc-opt %t.before --split-input-file --order-for-memory=least-bytes=64 > %t
// RUN: grep -E 'exec.(program|launch|matmul|allreduce|wait)' %t | FileCheck %s
// RUN: stepc-opt %t --split-input-file --plan-memory --verify-schedule \
// RUN:   | stepc-compare %t.before - --exact

// No launch frees more than a matrix and a scalar.
// RUN: stepc-opt %t.before --split-input-file --order-for-memory=least-bytes=69 | diff %t.before -

// A planned program is left alone.
// RUN: stepc-opt %t.before --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --order-for-memory=least-bytes=64 | diff %t.planned -

// The update follows its gradient and the last reader of its weight. Its scalar comes earlier still.
// CHECK-LABEL: @update
// CHECK-NEXT: exec.launch {{.*}} -> <f32>
// CHECK-NEXT: exec.matmul
// CHECK-NEXT: exec.matmul
// CHECK-NEXT: exec.launch {{.*}} -> <4x4xf32>
// CHECK-NEXT: exec.matmul
!t = tensor<4x4xf32>
train.state parameter @w : !t
train.step @update(%x: !t, %rate: tensor<f32>) {
  %w = train.read @w : !t
  %dw = train.matmul %x, %x : (!t, !t) -> !t
  %dx = train.matmul %x, %w : (!t, !t) -> !t
  %y = train.matmul %dx, %x : (!t, !t) -> !t
  %size = train.exp %rate : tensor<f32>
  %change = train.mul %dw, %size : (!t, tensor<f32>) -> !t
  %new = train.sub %w, %change : !t
  train.commit @w = %new : !t
  train.return %y : !t
}

// -----

// Any earlier, it would free nothing.
// CHECK-LABEL: @other_user
// CHECK-COUNT-3: exec.matmul
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.matmul
!t = tensor<4x4xf32>
train.step @other_user(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %b = train.matmul %a, %x : (!t, !t) -> !t
  %c = train.matmul %a, %b : (!t, !t) -> !t
  %d = train.matmul %c, %x : (!t, !t) -> !t
  %y = train.neg %a : !t
  train.return %y, %d : !t, !t
}

// -----

// CHECK-LABEL: @fence
// CHECK-NEXT: exec.matmul
// CHECK-NEXT: exec.allreduce
// CHECK-NEXT: exec.wait
// CHECK-NEXT: exec.launch
// CHECK-NEXT: exec.matmul
!t = tensor<4x4xf32>
train.mesh data = 2
train.step @fence(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %s = train.allreduce sum %x over "data" : !t
  %b = train.matmul %s, %x : (!t, !t) -> !t
  %y = train.neg %a : !t
  train.return %y, %b : !t, !t
}
