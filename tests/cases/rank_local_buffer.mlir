// A buffer that keeps a rank's own input differs between the ranks from the second step on. So does
// a gradient that depends on nothing else, which must still be averaged.

// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | stepc-interpret --steps 2 --input 'x=1;3' | FileCheck %s

// CHECK-LABEL: step 2
// CHECK: rank 0 state previous = [1]
// CHECK: rank 0 state w = [-2]
// CHECK: rank 1 state previous = [3]
// CHECK: rank 1 state w = [-2]

train.state parameter @w : tensor<1xf32> = dense<0.0>
train.state buffer @previous : tensor<1xf32> = dense<0.0>

train.step @train(%x: tensor<1xf32>) {
  %w = train.read @w : tensor<1xf32>
  %previous = train.read @previous : tensor<1xf32>
  %product = train.mul %w, %previous : tensor<1xf32>
  %loss = train.reduce_mean %product [0] : (tensor<1xf32>) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.commit @previous = %x : tensor<1xf32>
  train.return %loss : tensor<f32>
}
