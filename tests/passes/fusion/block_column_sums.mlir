// RUN: stepc-opt %s --split-input-file --block-column-sums=least-elements=128 > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --stepc-pipeline | stepc-compare %s -

// The sum moves up to the op that makes its input.
// CHECK-LABEL: @bias
// CHECK: train.tanh
// CHECK: train.reduce_sum {{.*}} [1] : (tensor<2x32x2xf32>) -> tensor<2x1x2xf32>
// CHECK-NEXT: train.reduce_sum {{.*}} [0] : (tensor<2x1x2xf32>)
// CHECK: train.matmul
// CHECK-NEXT: train.return
train.step @bias(%x: tensor<4x16x2xf32>, %w: tensor<2x2xf32>) {
  %dy = train.tanh %x : tensor<4x16x2xf32>
  %rows = train.reshape %dy : (tensor<4x16x2xf32>) -> tensor<64x2xf32>
  %dx = train.matmul %rows, %w : (tensor<64x2xf32>, tensor<2x2xf32>) -> tensor<64x2xf32>
  %db = train.reduce_sum %rows [0] : (tensor<64x2xf32>) -> tensor<2xf32>
  train.return %dx, %db : tensor<64x2xf32>, tensor<2xf32>
}

// -----

// It moves with the cast that widens its input.
// CHECK-LABEL: @widened
// CHECK: train.reduce_sum
// CHECK: train.matmul
train.step @widened(%x: tensor<64x2xbf16>, %w: tensor<2x2xbf16>) {
  %dy = train.neg %x : tensor<64x2xbf16>
  %dx = train.matmul %dy, %w : (tensor<64x2xbf16>, tensor<2x2xbf16>) -> tensor<64x2xbf16>
  %wide = train.cast %dy : (tensor<64x2xbf16>) -> tensor<64x2xf32>
  %db = train.reduce_sum %wide [0] : (tensor<64x2xf32>) -> tensor<2xf32>
  train.return %dx, %db : tensor<64x2xbf16>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @effect
// CHECK: train.allreduce
// CHECK: train.reduce_sum
train.mesh data = 2
train.step @effect(%x: tensor<64x2xf32>, %w: tensor<2x2xf32>) {
  %dy = train.tanh %x : tensor<64x2xf32>
  %dx = train.matmul %dy, %w : (tensor<64x2xf32>, tensor<2x2xf32>) -> tensor<64x2xf32>
  %all = train.allreduce sum %dx over "data" : tensor<64x2xf32>
  %db = train.reduce_sum %dy [0] : (tensor<64x2xf32>) -> tensor<2xf32>
  train.return %all, %db : tensor<64x2xf32>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @narrow
// CHECK: train.reduce_sum {{.*}} (tensor<3x35x2xf32>)
train.step @narrow(%x: tensor<3x35x2xbf16>) {
  %y = train.reduce_sum %x [0, 1] : (tensor<3x35x2xbf16>) -> tensor<1x1x2xbf16>
  train.return %y : tensor<1x1x2xbf16>
}

// -----

// A prime number of rows, one element too few, and a sum along rows.
// CHECK-LABEL: @whole
// CHECK: train.reduce_sum {{.*}} (tensor<1x67x2xf32>)
// CHECK-NOT: train.reduce_sum
// CHECK: train.reduce_sum %small [0]
// CHECK-NEXT: train.reduce_sum %prime [1]
train.step @whole(%prime: tensor<67x2xf32>, %small: tensor<1x127xf32>) {
  %a = train.reduce_sum %prime [0] : (tensor<67x2xf32>) -> tensor<2xf32>
  %b = train.reduce_sum %small [0] : (tensor<1x127xf32>) -> tensor<127xf32>
  %c = train.reduce_sum %prime [1] : (tensor<67x2xf32>) -> tensor<67xf32>
  train.return %a, %b, %c : tensor<2xf32>, tensor<127xf32>, tensor<67xf32>
}
