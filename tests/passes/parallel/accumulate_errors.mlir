// RUN: stepc-opt %s --split-input-file --accumulate=micro-batches=2 --verify-diagnostics
// RUN: echo | not stepc-opt --accumulate=micro-batches=0 2>&1 | FileCheck %s
// RUN: echo | not stepc-opt --accumulate=micro-batches=1048577 2>&1 | FileCheck %s
// RUN: echo | stepc-opt --accumulate=micro-batches=1048576
// CHECK: error: cannot accumulate {{0|1048577}} micro-batches

train.state parameter @w : tensor<2xf32>
train.step @parameter_not_reduced(%x: tensor<2xf32>) {
  // expected-error @+1 {{differs between micro-batches; `insert-allreduce`}}
  train.commit @w = %x : tensor<2xf32>
  train.return
}

// -----

train.step @gradient_not_expanded(%x: tensor<2xf32>) {
  %loss = train.reduce_sum %x [0] : (tensor<2xf32>) -> tensor<f32>
  // expected-error @+1 {{`autodiff`, must run first}}
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<2xf32>
  train.return %dx : tensor<2xf32>
}

// -----

train.mesh model = 2
train.step @collective_in_the_loop(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot be repeated for each micro-batch}}
  %sum = train.allreduce sum %x over "model" : tensor<2xf32>
  train.return %sum : tensor<2xf32>
}

// -----

train.step @loop_in_the_loop(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot be repeated for each micro-batch}}
  %y = train.micro_batches 2 () : () -> tensor<2xf32> {
    %piece = train.micro_batch %x : (tensor<2xf32>) -> tensor<1xf32>
    train.yield %piece : tensor<1xf32>
  }
  train.return %y : tensor<2xf32>
}
