// RUN: stepc-interpret %s --input x=1,2,3 | FileCheck %s

// The loss is the sum of x³, by way of x², and does not depend on %other.
// CHECK-LABEL: @through_another_variable
// CHECK-NEXT: result 0 = [3, 12, 27]
// CHECK-NEXT: result 1 = [1, 2, 3]
// CHECK-NEXT: result 2 = [0, 0]
// CHECK-NEXT: result 3 = [1]
train.step @through_another_variable(%x: tensor<3xf64>, %other: tensor<2xf64>) {
  %square = train.mul %x, %x : tensor<3xf64>
  %cube = train.mul %square, %x : tensor<3xf64>
  %loss = train.reduce_sum %cube [0] : (tensor<3xf64>) -> tensor<f64>
  %d:4 = train.grad %loss wrt %x, %square, %other, %loss
      : tensor<f64>, tensor<3xf64>, tensor<3xf64>, tensor<2xf64>, tensor<f64>
  train.return %d#0, %d#1, %d#2, %d#3 : tensor<3xf64>, tensor<3xf64>, tensor<2xf64>, tensor<f64>
}

// -----

// CHECK-LABEL: @stop_gradient
// CHECK-NEXT: result 0 = [1, 2, 3]
train.step @stop_gradient(%x: tensor<3xf64>) {
  %fixed = train.stop_gradient %x : tensor<3xf64>
  %square = train.mul %x, %fixed : tensor<3xf64>
  %loss = train.reduce_sum %square [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %dx : tensor<3xf64>
}

// -----

// The element 2 is at the jump, and stays on its side.
// CHECK-LABEL: @condition_is_fixed
// CHECK-NEXT: result 0 = [0, 1, 1]
train.step @condition_is_fixed(%x: tensor<3xf64>) {
  %two = train.constant dense<2.0> : tensor<3xf64>
  %zero = train.constant dense<0.0> : tensor<3xf64>
  %large = train.compare ge %x, %two : (tensor<3xf64>, tensor<3xf64>) -> tensor<3xi1>
  %kept = train.select %large, %x, %zero : (tensor<3xi1>, tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
  %loss = train.reduce_sum %kept [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %dx : tensor<3xf64>
}

// -----

// CHECK-LABEL: @padding_row
// CHECK-NEXT: result 0 = [2, 0, 1]
train.step @padding_row(%x: tensor<3x1xf64>) {
  %tokens = train.constant dense<[0, 1, 2, 0]> : tensor<4xi64>
  %rows = train.embedding %x[%tokens] padding_index 1 : (tensor<3x1xf64>, tensor<4xi64>) -> tensor<4x1xf64>
  %loss = train.reduce_sum %rows [0, 1] : (tensor<4x1xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x1xf64>
  train.return %dx : tensor<3x1xf64>
}
