// RUN: stepc-opt %s --split-input-file --fuse-allreduce=max-count=9 --shard-optimizer \
// RUN:   --verify-diagnostics > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t

// The rest of the bucket is sharded all the same.
// CHECK-LABEL: @not_elementwise
// CHECK-NEXT:  train.reduce_scatter sum %dc
// CHECK:       train.coalesce_tensor %da, %db
// CHECK-NEXT:  train.allreduce
train.mesh data = 2
train.state parameter @a : tensor<2x2xf32>
train.state parameter @b : tensor<2x2xf32>
train.state parameter @c : tensor<2x2xf32>
train.step @not_elementwise(%da: tensor<2x2xf32>, %db: tensor<2x2xf32>, %dc: tensor<2x2xf32>) {
  %ga = train.allreduce sum %da over "data" : tensor<2x2xf32>
  %gb = train.allreduce sum %db over "data" : tensor<2x2xf32>
  %c = train.allreduce sum %dc over "data" : tensor<2x2xf32>
  // expected-warning @+1 {{not sharded for 2 gradients, since train.matmul needs a whole tensor}}
  %a = train.matmul %ga, %ga : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = train.matmul %gb, %gb : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  train.commit @a = %a : tensor<2x2xf32>
  train.commit @b = %b : tensor<2x2xf32>
  train.commit @c = %c : tensor<2x2xf32>
  train.return
}

// -----

// CHECK-NOT:   {{sharded|reduce_scatter}}
// CHECK-LABEL: @state_needed_whole
train.mesh data = 2
train.state parameter @w : tensor<4xf32>
train.state optimizer @m : tensor<4xf32>
train.step @state_needed_whole(%dw: tensor<4xf32>) {
  %g = train.allreduce sum %dw over "data" : tensor<4xf32>
  train.commit @w = %g : tensor<4xf32>
  train.commit @m = %g : tensor<4xf32>
  %old = train.read @m : tensor<4xf32>
  // expected-warning @+1 {{not sharded for 1 gradient, since train.return needs a whole tensor}}
  train.return %old : tensor<4xf32>
}

// -----

// CHECK-NOT:   {{sharded|reduce_scatter}}
// CHECK-LABEL: @meets_own_value
// CHECK-NOT:   reduce_scatter
train.mesh data = 2
train.state parameter @w : tensor<4xf32>
train.step @meets_own_value(%dw: tensor<4xf32>) {
  %g = train.allreduce sum %dw over "data" : tensor<4xf32>
  // expected-warning @+1 {{since train.mul mixes the update with what may differ between ranks}}
  %product = train.mul %g, %dw : tensor<4xf32>
  %alignment = train.reduce_sum %product [0] : (tensor<4xf32>) -> tensor<f32>
  %w = train.neg %g : tensor<4xf32>
  train.commit @w = %w : tensor<4xf32>
  train.return %alignment : tensor<f32>
}
