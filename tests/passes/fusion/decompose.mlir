// RUN: stepc-opt %s --split-input-file --autodiff > %t.named
// RUN: stepc-opt %t.named --split-input-file --decompose > %t
// RUN: FileCheck %s < %t --implicit-check-not 'train.{{linear|gelu|layer_norm|softmax|reduce_mean}}'
// RUN: stepc-compare %t.named %t
// RUN: stepc-opt %t --split-input-file --decompose | diff %t -

// Decomposing too early must not change a gradient.
// RUN: stepc-opt %s --split-input-file --decompose --autodiff --verify-diagnostics \
// RUN:   | stepc-compare %t.named -

// CHECK-LABEL: @layers
// CHECK: train.matmul
// CHECK: train.erf
train.step @layers(%x: tensor<2x3xf32>, %w: tensor<4x3xf32>, %b: tensor<4xf32>) {
  %h = train.linear %x, %w, %b : (tensor<2x3xf32>, tensor<4x3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  %a = train.gelu %h : tensor<2x4xf32>
  %mean = train.reduce_mean %a [0] : (tensor<2x4xf32>) -> tensor<4xf32>
  train.return %mean : tensor<4xf32>
}

// -----

// Backward finds the statistics that forward computed.
// CHECK-LABEL: @shared_statistics
// CHECK: train.rsqrt
// CHECK-NOT: train.rsqrt
train.step @shared_statistics(%x: tensor<2x5xf32>) {
  %normal = train.layer_norm %x epsilon 1.0e-5 : (tensor<2x5xf32>) -> tensor<2x5xf32>
  %fixed = train.stop_gradient %x : tensor<2x5xf32>
  %weighted = train.mul %normal, %fixed : tensor<2x5xf32>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x5xf32>) -> tensor<f32>
  // expected-remark @+1 {{named ops stay whole until `expand-minimize` and `autodiff` have run}}
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<2x5xf32>
  train.return %loss, %dx : tensor<f32>, tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @in_a_loop
// CHECK: train.micro_batches
// CHECK: train.exp
// CHECK: train.yield
train.step @in_a_loop(%x: tensor<6xf32>) {
  %y = train.micro_batches 2 () : () -> tensor<6xf32> {
    %piece = train.micro_batch %x : (tensor<6xf32>) -> tensor<3xf32>
    %shares = train.softmax %piece axis 0 : tensor<3xf32>
    train.yield %shares : tensor<3xf32>
  }
  train.return %y : tensor<6xf32>
}

// -----

// Equal collectives are not shared, and an unused one is not dropped.
// CHECK-LABEL: @collectives
// CHECK-COUNT-2: train.allreduce
train.mesh data = 2
train.step @collectives(%x: tensor<2xf32>) {
  %used = train.allreduce sum %x over "data" : tensor<2xf32>
  %unused = train.allreduce sum %x over "data" : tensor<2xf32>
  train.return %used : tensor<2xf32>
}
