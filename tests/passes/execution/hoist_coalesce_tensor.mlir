// RUN: stepc-opt %s --split-input-file --fuse-allreduce=max-count=9 --convert-to-exec > %t.before
// RUN: stepc-opt %t.before --split-input-file --hoist-coalesce-tensor --verify-schedule > %t
// RUN: FileCheck %s < %t --implicit-check-not copying
// RUN: stepc-compare %t.before %t --exact
// RUN: stepc-opt %t --split-input-file --hoist-coalesce-tensor | diff %t -

// RUN: stepc-opt %s --split-input-file --fuse-allreduce --convert-to-exec --hoist-coalesce-tensor \
// RUN:   --verify-diagnostics | stepc-compare %s -

// A planned program is left alone.
// RUN: stepc-opt %t.before --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --hoist-coalesce-tensor | diff %t.planned -

// A step that brings its own backward pass and allreduces: y = relu(x w + b), and the loss is the sum
// of y. The bucket is declared after the forward pass, and the updates read from it.
// CHECK-LABEL: @written_backward
// CHECK:      exec.matmul
// CHECK:      %[[BUCKET:.*]] = exec.coalesce_tensor offsets [0, 64] sizes [6, 2]
// CHECK-NEXT: %[[DW:.*]] = exec.view %[[BUCKET]][2, 1] :
// CHECK-NEXT: exec.matmul {{.*}} into %[[DW]]
// CHECK-NOT:  exec.copy
// CHECK:      %[[DB:.*]] = exec.view %[[BUCKET]][0, 1] + 64
// CHECK-NEXT: exec.launch {{.*}} into %[[DB]]
// CHECK-NOT:  exec.copy
// CHECK:      exec.allreduce sum %[[BUCKET]]
// CHECK-NOT:  exec.copy
// CHECK:      %[[SUM:.*]] = exec.view %[[BUCKET]]
// CHECK:      exec.launch {{.*}}%[[SUM]])
!w = tensor<3x2xf32>
!b = tensor<2xf32>
!y = tensor<4x2xf32>
train.mesh data = 2
train.state parameter @w : !w
train.state parameter @b : !b
train.step @written_backward(%x: tensor<4x3xf32>) {
  %w = train.read @w : !w
  %b = train.read @b : !b
  %h = train.matmul %x, %w plus %b : (tensor<4x3xf32>, !w, !b) -> !y
  %zero = train.constant dense<0.0> : !y
  %isOn = train.compare gt %h, %zero : (!y, !y) -> tensor<4x2xi1>
  %dh = train.cast %isOn : (tensor<4x2xi1>) -> !y
  %xt = train.transpose %x [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %dw = train.matmul %xt, %dh : (tensor<3x4xf32>, !y) -> !w
  %dwSum = train.allreduce sum %dw over "data" : !w
  %db = train.reduce_sum %dh [0] : (!y) -> !b
  %dbSum = train.allreduce sum %db over "data" : !b
  %newW = train.sub %w, %dwSum : !w
  %newB = train.sub %b, %dbSum : !b
  train.commit @w = %newW : !w
  train.commit @b = %newB : !b
  train.return
}

// -----

// An embedding's scatter, whose one copy is of its zeros, and the sum for a tied weight.
// CHECK-LABEL: @scatter_and_sum
// CHECK:      %[[BUCKET:.*]] = exec.coalesce_tensor
// CHECK:      exec.copy
// CHECK-NEXT: %[[TABLE:.*]] = exec.view %[[BUCKET]][1] :
// CHECK-NEXT: exec.scatter add %[[TABLE]][%i]
// CHECK-NOT:  exec.copy
// CHECK:      %[[TIED:.*]] = exec.view %[[BUCKET]][1] + 64
// CHECK-NEXT: exec.launch {{.*}} into %[[TIED]]
// CHECK-NOT:  exec.copy
// CHECK:      exec.allreduce
!row = tensor<4xf32>
train.mesh data = 2
train.step @scatter_and_sum(%x: !row, %y: !row, %i: tensor<4xi64>) {
  %zeros = train.constant dense<0.0> : !row
  %table = train.scatter add %zeros[%i], %x axis 0 : (!row, tensor<4xi64>, !row) -> !row
  %tied = train.add %x, %y : !row
  %a = train.allreduce sum %table over "data" : !row
  %b = train.allreduce sum %tied over "data" : !row
  train.return %a, %b : !row, !row
}

// -----

// These gradients cannot be made in their slots.
// CHECK-LABEL: @copied
// CHECK-COUNT-4: exec.copy
// CHECK: exec.allreduce
!row = tensor<4xf32>
train.mesh data = 2
// expected-remark @+1 {{16 bytes are copied into their bucket, because it already has a place}}
train.step @copied(%x: !row, %y: tensor<8xf32>) {
  // expected-remark @+1 {{because it already has a place, such as an input or another slot}}
  %twice = train.exp %x : !row
  // expected-remark @+1 {{because it is still needed after its destination changes}}
  %own = train.abs %x : !row
  // expected-remark @+1 {{because it is only part of what its producer writes}}
  %long = train.exp %y : tensor<8xf32>
  %half = train.slice %long axis 0 start 4 : (tensor<8xf32>) -> !row
  %a = train.allreduce sum %x over "data" : !row
  %b = train.allreduce sum %twice over "data" : !row
  %c = train.allreduce sum %twice over "data" : !row
  %d = train.allreduce sum %own over "data" : !row
  %e = train.allreduce sum %half over "data" : !row
  train.return %a, %b, %c, %d, %e, %own : !row, !row, !row, !row, !row, !row
}
