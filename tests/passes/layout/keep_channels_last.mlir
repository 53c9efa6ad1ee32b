// RUN: stepc-opt %s --split-input-file --keep-channels-last > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t
// RUN: stepc-opt %s --split-input-file --stepc-pipeline | stepc-compare %s -

// Between two layers no image is transposed; only a broadcast operand and the sums are.
// CHECK-LABEL: @between_layers
// CHECK: %[[SHIFT:.*]] = train.transpose {{.*}} -> tensor<1x1x1x3xf32>
// CHECK-NEXT: %[[SHIFTED:.*]] = train.add %x, %[[SHIFT]]
// CHECK-NEXT: train.reduce_sum %[[SHIFTED]] [0, 1, 2]
// CHECK: %[[PART:.*]] = train.slice %[[SHIFTED]] axis 3 start 1
// CHECK-NEXT: %[[JOINED:.*]] = train.concat %[[SHIFTED]], %[[PART]] axis 3
// CHECK-NEXT: train.return %[[JOINED]]
train.step @between_layers(%x: tensor<4x2x5x3xf32>, %shift: tensor<3x1x1xf32>) {
  %image = train.transpose %x [1, 3, 0, 2] : (tensor<4x2x5x3xf32>) -> tensor<2x3x4x5xf32>
  %shifted = train.add %image, %shift
      : (tensor<2x3x4x5xf32>, tensor<3x1x1xf32>) -> tensor<2x3x4x5xf32>
  %sums = train.reduce_sum %shifted [0, 2, 3] : (tensor<2x3x4x5xf32>) -> tensor<3xf32>
  %part = train.slice %shifted axis 1 start 1 : (tensor<2x3x4x5xf32>) -> tensor<2x2x4x5xf32>
  %joined = train.concat %shifted, %part axis 1
      : (tensor<2x3x4x5xf32>, tensor<2x2x4x5xf32>) -> tensor<2x5x4x5xf32>
  %next = train.transpose %joined [2, 0, 3, 1] : (tensor<2x5x4x5xf32>) -> tensor<4x2x5x5xf32>
  train.return %next, %sums : tensor<4x2x5x5xf32>, tensor<3xf32>
}

// -----

// CHECK-LABEL: @another_order
// CHECK-NEXT: train.transpose
// CHECK-NEXT: train.neg
train.step @another_order(%x: tensor<2x3x4x5xf32>) {
  %heads = train.transpose %x [0, 2, 1, 3] : (tensor<2x3x4x5xf32>) -> tensor<2x4x3x5xf32>
  %y = train.neg %heads : tensor<2x4x3x5xf32>
  train.return %y : tensor<2x4x3x5xf32>
}

// -----

// A small operand does not decide the order of a large one.
// CHECK-LABEL: @broadcast_operand
// CHECK-NEXT: train.transpose
// CHECK-NEXT: train.mul %x
train.step @broadcast_operand(%x: tensor<2x3x4xf32>, %gate: tensor<1x2x3xf32>) {
  %scale = train.transpose %gate [1, 2, 0] : (tensor<1x2x3xf32>) -> tensor<2x3x1xf32>
  %y = train.mul %x, %scale : (tensor<2x3x4xf32>, tensor<2x3x1xf32>) -> tensor<2x3x4xf32>
  train.return %y : tensor<2x3x4xf32>
}
