// RUN: stepc-opt %s --split-input-file --simplify > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --simplify | diff %t -

// CHECK-LABEL: @unit_axes
// CHECK-NEXT: %[[FLAT:.+]] = train.reshape %x
// CHECK-NEXT: %[[MOST:.+]] = train.reduce_max %x [1]
// CHECK-NEXT: train.return %[[FLAT]], %[[MOST]]
train.step @unit_axes(%x: tensor<1x3xf32>) {
  %sum = train.reduce_sum %x [0] : (tensor<1x3xf32>) -> tensor<3xf32>
  %most = train.reduce_max %x [1] : (tensor<1x3xf32>) -> tensor<1xf32>
  train.return %sum, %most : tensor<3xf32>, tensor<1xf32>
}

// -----

// CHECK-LABEL: @transposed
// CHECK: %[[Y:.+]] = train.matmul {{.*}} : (tensor<5x4xbf16>, tensor<2x4x3xbf16>) -> tensor<2x5x3xf32>
// CHECK-NEXT: train.return %[[Y]]
train.step @transposed(%a: tensor<2x3x4xbf16>, %b: tensor<4x5xbf16>) {
  %y = train.matmul %a, %b : (tensor<2x3x4xbf16>, tensor<4x5xbf16>) -> tensor<2x3x5xf32>
  %t = train.transpose %y [0, 2, 1] : (tensor<2x3x5xf32>) -> tensor<2x5x3xf32>
  train.return %t : tensor<2x5x3xf32>
}

// -----

// A product that has another user, and one whose rows stay rows.
// CHECK-LABEL: @not_transposed
// CHECK-COUNT-2: train.matmul %a, %b
train.step @not_transposed(%a: tensor<2x3x4xf32>, %b: tensor<4x5xf32>) {
  %y = train.matmul %a, %b : (tensor<2x3x4xf32>, tensor<4x5xf32>) -> tensor<2x3x5xf32>
  %t = train.transpose %y [0, 2, 1] : (tensor<2x3x5xf32>) -> tensor<2x5x3xf32>
  %z = train.matmul %a, %b : (tensor<2x3x4xf32>, tensor<4x5xf32>) -> tensor<2x3x5xf32>
  %u = train.transpose %z [1, 0, 2] : (tensor<2x3x5xf32>) -> tensor<3x2x5xf32>
  train.return %y, %t, %u : tensor<2x3x5xf32>, tensor<2x5x3xf32>, tensor<3x2x5xf32>
}

// -----

// CHECK-LABEL: @bias
// CHECK: train.matmul %x, %w plus
// CHECK-NOT: train.add
train.step @bias(%x: tensor<6x4xf32>, %w: tensor<4x5xf32>, %b: tensor<1x1x5xf32>) {
  %y = train.matmul %x, %w : (tensor<6x4xf32>, tensor<4x5xf32>) -> tensor<6x5xf32>
  %rows = train.reshape %y : (tensor<6x5xf32>) -> tensor<2x3x5xf32>
  %sum = train.add %b, %rows : (tensor<1x1x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xf32>
  train.return %sum : tensor<2x3x5xf32>
}

// -----

// A column, a row of a reshaped product, a row that spreads the product, and a row in 16 bits.
// CHECK-LABEL: @no_bias
// CHECK-NOT: plus
// CHECK: train.return
!square = tensor<4x4xf32>
train.step @no_bias(%x: !square, %column: tensor<4x1xf32>, %pair: tensor<2xf32>,
                    %row: tensor<4xf32>, %half: tensor<1x1xbf16>) {
  %0 = train.matmul %x, %x : (!square, !square) -> !square
  %a = train.add %0, %column : (!square, tensor<4x1xf32>) -> !square
  %1 = train.matmul %x, %x : (!square, !square) -> !square
  %pairs = train.reshape %1 : (!square) -> tensor<8x2xf32>
  %b = train.add %pairs, %pair : (tensor<8x2xf32>, tensor<2xf32>) -> tensor<8x2xf32>
  %2 = train.matmul %x, %x : (!square, !square) -> !square
  %tall = train.reshape %2 : (!square) -> tensor<16x1xf32>
  %c = train.add %tall, %row : (tensor<16x1xf32>, tensor<4xf32>) -> tensor<16x4xf32>
  %3 = train.matmul %half, %half : (tensor<1x1xbf16>, tensor<1x1xbf16>) -> tensor<1x1xbf16>
  %d = train.add %3, %half : tensor<1x1xbf16>
  train.return %a, %b, %c, %d : !square, tensor<8x2xf32>, tensor<16x4xf32>, tensor<1x1xbf16>
}

// -----

// The second sum is part of a kernel, and needs no memory.
// CHECK-LABEL: @sparse
// CHECK: %[[DENSE:.+]] = train.exp
// CHECK-NEXT: %[[SUM:.+]] = train.scatter add %[[DENSE]]
// CHECK: train.add
// CHECK: train.return %[[SUM]]
!table = tensor<4x2xf32>
train.step @sparse(%x: !table, %i: tensor<3x1xi64>, %rows: tensor<3x2xf32>) {
  %zeros = train.constant dense<0.0> : !table
  %0 = train.scatter add %zeros[%i], %rows axis 0 : (!table, tensor<3x1xi64>, tensor<3x2xf32>) -> !table
  %1 = train.exp %x : !table
  %stored = train.add %1, %0 : !table
  %2 = train.scatter add %zeros[%i], %rows axis 0 : (!table, tensor<3x1xi64>, tensor<3x2xf32>) -> !table
  %3 = train.tanh %x : !table
  %sum = train.add %3, %2 : !table
  %fused = train.neg %sum : !table
  train.return %stored, %fused : !table, !table
}

// -----

// CHECK-LABEL: @forward
// CHECK: train.reduce_sum
train.state parameter @w : tensor<1xf64> = dense<1.0>
train.step @forward() {
  %x = train.read @w : tensor<1xf64>
  %loss = train.reduce_sum %x [0] : (tensor<1xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<1xf64>
  train.return %dx : tensor<1xf64>
}
