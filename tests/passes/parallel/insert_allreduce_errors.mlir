// RUN: stepc-opt %s --split-input-file --insert-allreduce --verify-diagnostics | FileCheck %s

// With one rank there is nothing to reduce.
// CHECK-LABEL: @one_rank
// CHECK-NOT: train.allreduce
train.state parameter @w : tensor<f32>
train.step @one_rank(%x: tensor<f32>) {
  train.commit @w = %x : tensor<f32>
  train.return %x : tensor<f32>
}

// -----

// An allreduce over another axis does not make the ranks of the data axis agree.
train.mesh data = 2, model = 2
// expected-note @+1 {{only a buffer may}}
train.state parameter @w : tensor<f32>
train.step @other_axis(%x: tensor<f32>) {
  %sum = train.allreduce sum %x over "model" : tensor<f32>
  // expected-error @+1 {{@w would differ between the shares of the batch}}
  train.commit @w = %sum : tensor<f32>
  train.return
}
