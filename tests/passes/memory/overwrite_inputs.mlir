// RUN: stepc-opt %s --split-input-file --fuse-kernels --convert-to-exec --elide-copies > %t.before
// RUN: stepc-opt %t.before --split-input-file --overwrite-inputs=least-bytes=64 > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %t --split-input-file --plan-memory --verify-schedule \
// RUN:   | stepc-compare %t.before - --exact

// Nothing here has 65 bytes.
// RUN: stepc-opt %t.before --split-input-file --overwrite-inputs=least-bytes=65 | diff %t.before -

// A planned program is left alone.
// RUN: stepc-opt %t.before --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --overwrite-inputs=least-bytes=64 | diff %t.planned -

// Of two spare inputs, the later is overwritten.
// CHECK-LABEL: @youngest
// CHECK: exec.matmul {{.*}} into %[[A:[0-9]+]]
// CHECK: exec.matmul {{.*}} into %[[B:[0-9]+]]
// CHECK: exec.launch @{{.*}}(%[[A]], %[[B]]) into %[[B]] :
!t = tensor<4x4xf32>
train.step @youngest(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %b = train.matmul %a, %x : (!t, !t) -> !t
  %y = train.sub %a, %b : !t
  %z = train.matmul %y, %x : (!t, !t) -> !t
  train.return %z : !t
}

// -----

// Each result takes an input of its own.
// CHECK-LABEL: @two_results
// CHECK: exec.launch @{{.*}}(%[[A:[0-9]+]], %[[B:[0-9]+]]) into %[[B]], %[[A]] :
!t = tensor<4x4xf32>
train.step @two_results(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %b = train.matmul %a, %x : (!t, !t) -> !t
  %y = train.sub %a, %b : !t
  %p = train.mul %a, %b : !t
  %z = train.matmul %y, %p : (!t, !t) -> !t
  train.return %z : !t
}

// -----

// The input is read again later.
// CHECK-LABEL: @still_needed
// CHECK: exec.matmul {{.*}} into %[[A:[0-9]+]]
// CHECK-NOT: exec.launch {{.*}} into %[[A]] :
!t = tensor<4x4xf32>
train.step @still_needed(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %y = train.neg %a : !t
  %z = train.matmul %y, %a : (!t, !t) -> !t
  train.return %z : !t
}

// -----

// A point would overwrite what another reads.
// CHECK-LABEL: @transposed
// CHECK: exec.matmul {{.*}} into %[[A:[0-9]+]]
// CHECK-NOT: exec.launch {{.*}} into %[[A]] :
!t = tensor<4x4xf32>
train.step @transposed(%x: !t) {
  %a = train.matmul %x, %x : (!t, !t) -> !t
  %t = train.transpose %a [1, 0] : (!t) -> !t
  %y = train.sub %a, %t : !t
  %z = train.matmul %y, %x : (!t, !t) -> !t
  train.return %z : !t
}

// -----

// The caller's memory is not spare.
// CHECK-LABEL: @callers
// CHECK: %[[Y:.+]] = exec.alloc
// CHECK: exec.launch {{.*}} into %[[Y]] :
!t = tensor<4x4xf32>
train.step @callers(%x: !t) {
  %y = train.neg %x : !t
  %z = train.matmul %y, %x : (!t, !t) -> !t
  train.return %z : !t
}
