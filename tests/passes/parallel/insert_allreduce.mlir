// RUN: stepc-opt %s --split-input-file --insert-allreduce --verify-diagnostics > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %t --split-input-file --insert-allreduce | diff %t -
// RUN: stepc-opt %t --split-input-file --autodiff \
// RUN:   | stepc-interpret --input 'x=1,2;3,10' | FileCheck %s --check-prefix VALUE

// The gradient of a request and the loss are averaged. Per-sample results stay each rank's own.
// CHECK-LABEL: @requested
// CHECK-COUNT-2: train.allreduce sum
// CHECK-NOT: train.allreduce
// VALUE-LABEL: @requested
// VALUE-NEXT: rank 0 result 0 = [8]
// VALUE-NEXT: rank 0 result 1 = [2, 4]
// VALUE-NEXT: rank 0 state w = [-2]
// VALUE-NEXT: rank 1 result 0 = [8]
// VALUE-NEXT: rank 1 result 1 = [6, 20]
// VALUE-NEXT: rank 1 state w = [-2]
train.mesh data = 2
train.state parameter @w : tensor<f32> = dense<2.0>
train.step @requested(%x: tensor<2xf32>) {
  %w = train.read @w : tensor<f32>
  %y = train.mul %x, %w : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %loss = train.reduce_mean %y [0] : (tensor<2xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<f32>
  %new = train.sub %w, %dw : tensor<f32>
  train.commit @w = %new : tensor<f32>
  train.return %loss, %y : tensor<f32>, tensor<2xf32>
}

// -----

// A written gradient is known by its users, and is reduced once for all of them. What was computed
// from it earlier keeps the rank's own value.
// CHECK-LABEL: @written
// CHECK: train.allreduce sum %x
// CHECK-NOT: train.allreduce
// VALUE-LABEL: @written
// VALUE:      rank 1 result 0 = [6.324555]
// VALUE-NEXT: rank 1 result 1 = [-3, -10]
// VALUE-NEXT: rank 1 state w = [-2, -6]
train.mesh data = 2
train.state parameter @w : tensor<2xf32> = dense<0.0>
train.step @written(%x: tensor<2xf32>) {
  %w = train.read @w : tensor<2xf32>
  %earlier = train.neg %x : tensor<2xf32>
  %norm = train.global_norm %x : (tensor<2xf32>) -> tensor<f32>
  %one = train.constant dense<1.0> : tensor<f32>
  %zero = train.constant dense<0.0> : tensor<f32>
  %new = train.sgd %w, %x lr %one weight_decay %zero
      : (tensor<2xf32>, tensor<2xf32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  train.commit @w = %new : tensor<2xf32>
  train.return %norm, %earlier : tensor<f32>, tensor<2xf32>
}

// -----

// The program's own allreduce is not repeated, and a buffer may differ between ranks.
// CHECK-LABEL: @own
// CHECK: train.allreduce
// CHECK-NOT: train.allreduce
// VALUE-LABEL: @own
// VALUE:      rank 1 state last = [3, 10]
// VALUE-NEXT: rank 1 state w = [4, 12]
train.mesh data = 2
train.state parameter @w : tensor<2xf32>
train.state buffer @last : tensor<2xf32>
train.step @own(%x: tensor<2xf32>) {
  %sum = train.allreduce sum %x over "data" : tensor<2xf32>
  train.commit @w = %sum : tensor<2xf32>
  train.commit @last = %x : tensor<2xf32>
  train.return
}

// -----

// A fault on one rank reaches both, and so does a flag.
// CHECK-LABEL: @fault
// CHECK-COUNT-2: train.allreduce max
// VALUE-LABEL: @fault
// VALUE-NEXT: rank 0 result 0 = [{{1|true}}]
// VALUE-NEXT: rank 0 fault: token 9
train.mesh data = 2
train.step @fault(%x: tensor<2xf32>) {
  %rank = train.axis_index "data" : tensor<i64>
  %nine = train.constant dense<9223231299366420489> : tensor<i64>
  %code = train.mul %rank, %nine : tensor<i64>
  train.report_fault %code [#train.check<"token {}" at loc(unknown)>] : tensor<i64>
  %flag = train.cast %rank : (tensor<i64>) -> tensor<i1>
  train.return %flag : tensor<i1>
}

// -----

// On a manual mesh, a scalar result and a parameter may be each rank's own.
// CHECK-LABEL: @manual
// CHECK-NOT: train.allreduce
// VALUE-LABEL: @manual
// VALUE-NEXT: rank 0 result 0 = [3]
// VALUE-NEXT: rank 0 state w = [3]
// VALUE-NEXT: rank 1 result 0 = [13]
train.mesh data = 2 {manual}
train.state parameter @w : tensor<f32> = dense<2.0>
train.step @manual(%x: tensor<2xf32>) {
  %sum = train.reduce_sum %x [0] : (tensor<2xf32>) -> tensor<f32>
  train.commit @w = %sum : tensor<f32>
  train.return %sum : tensor<f32>
}
