// RUN: stepc-opt %s -split-input-file -canonicalize | FileCheck %s
// RUN: stepc-opt %s -split-input-file -canonicalize | stepc-compare %s - -exact

// CHECK-LABEL: @identities(
// CHECK-NEXT: train.return %x
train.step @identities(%x: tensor<2x3xf64>) {
  %a = train.reshape %x : (tensor<2x3xf64>) -> tensor<2x3xf64>
  %b = train.broadcast %a : (tensor<2x3xf64>) -> tensor<2x3xf64>
  %c = train.transpose %b [0, 1] : (tensor<2x3xf64>) -> tensor<2x3xf64>
  %d = train.slice %c axis 1 start 0 : (tensor<2x3xf64>) -> tensor<2x3xf64>
  %e = train.cast %d : (tensor<2x3xf64>) -> tensor<2x3xf64>
  %f = train.concat %e axis 0 : (tensor<2x3xf64>) -> tensor<2x3xf64>
  train.return %f : tensor<2x3xf64>
}

// -----

// CHECK-LABEL: @reshapes(
// CHECK-NEXT: %[[Y:.*]] = train.reshape %x
// CHECK-NEXT: train.return %[[Y]], %x
train.step @reshapes(%x: tensor<2x3xf64>) {
  %a = train.reshape %x : (tensor<2x3xf64>) -> tensor<6xf64>
  %b = train.reshape %a : (tensor<6xf64>) -> tensor<3x2xf64>
  %c = train.reshape %a : (tensor<6xf64>) -> tensor<2x3xf64>
  train.return %b, %c : tensor<3x2xf64>, tensor<2x3xf64>
}

// -----

// CHECK-LABEL: @transposes(
// CHECK-NEXT: %[[Y:.*]] = train.transpose %x [2, 1, 0]
// CHECK-NEXT: train.return %[[Y]], %x
train.step @transposes(%x: tensor<2x2x2xf64>) {
  %a = train.transpose %x [1, 2, 0] : (tensor<2x2x2xf64>) -> tensor<2x2x2xf64>
  %b = train.transpose %a [1, 0, 2] : (tensor<2x2x2xf64>) -> tensor<2x2x2xf64>
  %c = train.transpose %a [2, 0, 1] : (tensor<2x2x2xf64>) -> tensor<2x2x2xf64>
  train.return %b, %c : tensor<2x2x2xf64>, tensor<2x2x2xf64>
}

// -----

// CHECK-LABEL: @neutral_operands(
// CHECK-NEXT: train.return %x, %n
train.step @neutral_operands(%x: tensor<3xf64>, %n: tensor<3xi32>) {
  %one = train.constant dense<1.0> : tensor<f64>
  %zero = train.constant dense<0.0> : tensor<3xf64>
  %minus_zero = train.constant dense<-0.0> : tensor<3xf64>
  %none = train.constant dense<0> : tensor<3xi32>
  %a = train.mul %one, %x : (tensor<f64>, tensor<3xf64>) -> tensor<3xf64>
  %b = train.sub %a, %zero : tensor<3xf64>
  %c = train.add %minus_zero, %b : tensor<3xf64>
  %m = train.add %n, %none : tensor<3xi32>
  train.return %c, %m : tensor<3xf64>, tensor<3xi32>
}

// -----

// CHECK-LABEL: @zero_that_changes_a_sign_and_one_that_broadcasts(
// CHECK: train.add
// CHECK: train.mul
train.step @zero_that_changes_a_sign_and_one_that_broadcasts(%x: tensor<3xf64>) {
  %zero = train.constant dense<0.0> : tensor<3xf64>
  %ones = train.constant dense<1.0> : tensor<2x3xf64>
  %a = train.add %x, %zero : tensor<3xf64>
  %b = train.mul %a, %ones : (tensor<3xf64>, tensor<2x3xf64>) -> tensor<2x3xf64>
  train.return %b : tensor<2x3xf64>
}

// -----

// CHECK-LABEL: @constant_condition(
// CHECK-NEXT: train.return %b
train.step @constant_condition(%a: tensor<3xf64>, %b: tensor<3xf64>) {
  %no = train.constant dense<false> : tensor<i1>
  %y = train.select %no, %a, %b : (tensor<i1>, tensor<3xf64>, tensor<3xf64>) -> tensor<3xf64>
  train.return %y : tensor<3xf64>
}

// -----

// CHECK-LABEL: @splats(
// CHECK-NEXT: train.constant dense<127> : tensor<2x3xi8>
// CHECK-NEXT: train.return
train.step @splats() {
  %a = train.constant dense<20.0> : tensor<3xf64>
  %b = train.broadcast %a : (tensor<3xf64>) -> tensor<2x3xf64>
  %c = train.mul %a, %b : (tensor<3xf64>, tensor<2x3xf64>) -> tensor<2x3xf64>
  %d = train.cast %c : (tensor<2x3xf64>) -> tensor<2x3xi8>
  train.return %d : tensor<2x3xi8>
}

// -----

// CHECK-LABEL: @empty(
// CHECK-DAG: train.constant dense<> : tensor<2x0xf32>
// CHECK-DAG: train.constant dense<0xFF800000> : tensor<2xf32>
// CHECK-NEXT: train.return
train.step @empty(%x: tensor<2x0xf32>) {
  %a = train.exp %x : tensor<2x0xf32>
  %b = train.reduce_max %x [1] : (tensor<2x0xf32>) -> tensor<2xf32>
  train.return %a, %b : tensor<2x0xf32>, tensor<2xf32>
}
