// RUN: stepc-opt %s -split-input-file -autodiff -verify-diagnostics

train.step @through_a_collective(%x: tensor<f32>) {
  // expected-error @+1 {{'train.allreduce' op has no gradient rule}}
  %loss = train.allreduce sum %x over "data" : tensor<f32>
  // expected-note @+1 {{this gradient passes through it}}
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<f32>
  train.return %dx : tensor<f32>
}

// -----

train.step @through_a_loop(%x: tensor<f32>, %start: tensor<f32>) {
  // expected-error @+1 {{'train.micro_batches' op has no gradient rule}}
  %loss = train.micro_batches 2 (%start) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%sum: tensor<f32>):
    %next = train.add %sum, %x : tensor<f32>
    train.yield %next : tensor<f32>
  }
  // expected-note @+1 {{this gradient passes through it}}
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<f32>
  train.return %dx : tensor<f32>
}
