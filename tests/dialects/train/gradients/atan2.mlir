// RUN: stepc-opt %s -autodiff | stepc-compare %s -

train.step @atan2(%y: tensor<2x3xf64>, %x: tensor<3xf64>, %weights: tensor<2x3xf64>) {
  %angle = train.atan2 %y, %x : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  %weighted = train.mul %angle, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dy = train.grad %loss wrt %y : tensor<f64>, tensor<2x3xf64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %angle, %dy, %dx : tensor<2x3xf64>, tensor<2x3xf64>, tensor<3xf64>
}
