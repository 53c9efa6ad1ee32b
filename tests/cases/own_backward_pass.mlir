// A program that brings its own backward pass and allreduces gets one bucket that copies nothing,
// and keeps its meaning. The loss is the sum of x·w1·w2 over the whole batch.

// RUN: stepc-opt %s --stepc-pipeline -o %t
// RUN: stepc-interpret %t --input 'x=1,0;0,2' | FileCheck %s
// RUN: FileCheck %s --check-prefix BUCKET --implicit-check-not copy --implicit-check-not exec.allreduce < %t
// RUN: stepc-compare %s %t
// RUN: sed 's/data = 2/data = 3/' %s > %t.3
// RUN: stepc-opt %t.3 --stepc-pipeline | stepc-compare %t.3 -
// RUN: sed 's/data = 2/data = 4/' %s > %t.4
// RUN: stepc-opt %t.4 --stepc-pipeline | stepc-compare %t.4 -

// The gradients are [[5, 6], [10, 12]] and [7, 10].
// CHECK: rank 0 state w1 = [-4, -4, -7, -8]
// CHECK: rank 0 state w2 = [-2, -4]
// CHECK: rank 1 state w1 = [-4, -4, -7, -8]
// CHECK: rank 1 state w2 = [-2, -4]

// BUCKET: exec.coalesce_tensor
// BUCKET: exec.allreduce sum

train.mesh data = 2
train.state parameter @w1 : tensor<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]>
train.state parameter @w2 : tensor<2x1xf32> = dense<[[5.0], [6.0]]>

train.step @train(%x: tensor<1x2xf32>) {
  %w1 = train.read @w1 : tensor<2x2xf32>
  %w2 = train.read @w2 : tensor<2x1xf32>
  %h = train.matmul %x, %w1 : (tensor<1x2xf32>, tensor<2x2xf32>) -> tensor<1x2xf32>

  %dy = train.constant dense<1.0> : tensor<1x1xf32>
  %ht = train.transpose %h [1, 0] : (tensor<1x2xf32>) -> tensor<2x1xf32>
  %dw2 = train.matmul %ht, %dy : (tensor<2x1xf32>, tensor<1x1xf32>) -> tensor<2x1xf32>
  %total2 = train.allreduce sum %dw2 over "data" : tensor<2x1xf32>
  %w2t = train.transpose %w2 [1, 0] : (tensor<2x1xf32>) -> tensor<1x2xf32>
  %dh = train.matmul %dy, %w2t : (tensor<1x1xf32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  %xt = train.transpose %x [1, 0] : (tensor<1x2xf32>) -> tensor<2x1xf32>
  %dw1 = train.matmul %xt, %dh : (tensor<2x1xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  %total1 = train.allreduce sum %dw1 over "data" : tensor<2x2xf32>

  %new1 = train.sub %w1, %total1 : tensor<2x2xf32>
  %new2 = train.sub %w2, %total2 : tensor<2x1xf32>
  train.commit @w1 = %new1 : tensor<2x2xf32>
  train.commit @w2 = %new2 : tensor<2x1xf32>
  train.return
}
