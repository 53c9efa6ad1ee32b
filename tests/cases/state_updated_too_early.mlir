// State is updated in place, but never while its old value is still needed.

// RUN: stepc-opt %s --split-input-file --stepc-pipeline | stepc-interpret --input x=1 | FileCheck %s -DLAST=0
// RUN: stepc-opt %s --split-input-file --stepc-pipeline=ranks=2 | stepc-interpret --input x=1 | FileCheck %s -DLAST=1
// RUN: stepc-opt %s --split-input-file --stepc-pipeline=ranks=3 | stepc-interpret --input x=1 | FileCheck %s -DLAST=2
// RUN: stepc-opt %s --split-input-file --stepc-pipeline=ranks=4 | stepc-interpret --input x=1 | FileCheck %s -DLAST=3

// CHECK-LABEL: @swap
// CHECK: rank [[LAST]] state a = [3, 4]
// CHECK: rank [[LAST]] state b = [1, 2]
train.state buffer @a : tensor<2xf32> = dense<[1.0, 2.0]>
train.state buffer @b : tensor<2xf32> = dense<[3.0, 4.0]>
train.step @swap(%x: tensor<1xf32>) {
  %a = train.read @a : tensor<2xf32>
  %b = train.read @b : tensor<2xf32>
  train.commit @a = %b : tensor<2xf32>
  train.commit @b = %a : tensor<2xf32>
  train.return
}

// -----

// CHECK-LABEL: @transpose_in_place
// CHECK: rank [[LAST]] state a = [2, 4, 3, 5]
train.state buffer @a : tensor<2x2xf32> = dense<[[1.0, 2.0], [3.0, 4.0]]>
train.step @transpose_in_place(%x: tensor<1xf32>) {
  %a = train.read @a : tensor<2x2xf32>
  %transposed = train.transpose %a [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %next = train.add %transposed, %x : (tensor<2x2xf32>, tensor<1xf32>) -> tensor<2x2xf32>
  train.commit @a = %next : tensor<2x2xf32>
  train.return
}

// -----

// The gradient of @first needs the old @second, whose own gradient is ready earlier.
// CHECK-LABEL: @old_parameter
// CHECK: rank [[LAST]] result 0 = [6]
// CHECK: rank [[LAST]] result 1 = [3]
// CHECK: rank [[LAST]] state first = [-1]
// CHECK: rank [[LAST]] state second = [1]
!matrix = tensor<1x1xf32>
train.state parameter @first : !matrix = dense<2.0>
train.state parameter @second : !matrix = dense<3.0>
train.step @old_parameter(%x: !matrix) {
  %first = train.read @first : !matrix
  %second = train.read @second : !matrix
  %h = train.matmul %x, %first : (!matrix, !matrix) -> !matrix
  %y = train.matmul %h, %second : (!matrix, !matrix) -> !matrix
  %loss = train.reduce_mean %y [0, 1] : (!matrix) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss, %second : tensor<f32>, !matrix
}
