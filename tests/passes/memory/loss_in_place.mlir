// A mean loss and its gradient are one kernel with one exp, which overwrites the logits.
// RUN: stepc-opt %s --stepc-pipeline > %t
// RUN: FileCheck %s < %t --implicit-check-not train.exp
// RUN: stepc-opt %s --autodiff | stepc-compare - %t

// CHECK: exec.kernel @[[LOSS:[a-z0-9]+]] [32, 128] reduce [1]
// CHECK: train.exp
// CHECK: exec.matmul {{.*}} into %[[LOGITS:[0-9]+]] : {{.*}} -> <32x128xf32>
// CHECK: exec.launch @[[LOSS]](%[[LOGITS]]) into {{.*}}, %[[LOGITS]] :
train.step @step(%x: tensor<32x2xf32>, %w: tensor<128x2xf32>) {
  %labels = train.iota : tensor<32xi64>
  %logits = train.linear %x, %w : (tensor<32x2xf32>, tensor<128x2xf32>) -> tensor<32x128xf32>
  %losses = train.cross_entropy %logits, %labels ignore_index 3
      : (tensor<32x128xf32>, tensor<32xi64>) -> tensor<32xf32>
  %loss = train.reduce_mean %losses [0] : (tensor<32xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<128x2xf32>
  train.return %loss, %dw : tensor<f32>, tensor<128x2xf32>
}
