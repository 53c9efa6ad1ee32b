// RUN: stepc-opt %s --split-input-file --compact-scatters=least-bytes=96 > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact
// RUN: stepc-opt %t --split-input-file --fuse-kernels --convert-to-exec | stepc-compare %s - --exact

// One byte more is asked for than there is to save.
// RUN: stepc-opt %s --split-input-file --compact-scatters=least-bytes=129 | not grep train.gather

// Indices that repeat share a row, and one that is out of range is clamped as before.
// CHECK-LABEL: @rows
// CHECK: %[[SLOTS:.+]] = train.scatter set {{.*}} -> tensor<16x1xi64>
// CHECK: %[[SUMS:.+]] = train.scatter add {{.*}} -> tensor<5x2xf32>
// CHECK: %[[DENSE:.+]] = train.gather %[[SUMS]][%[[SLOTS]]] axis 0
// CHECK: train.sub %w, %[[DENSE]]
train.step @rows(%w: tensor<16x2xf32>, %dy: tensor<4x2xf32>) {
  %i = train.constant dense<[[3], [99], [3], [15]]> : tensor<4x1xi64>
  %zeros = train.constant dense<0.0> : tensor<16x2xf32>
  %dw = train.scatter add %zeros[%i], %dy axis 0
      : (tensor<16x2xf32>, tensor<4x1xi64>, tensor<4x2xf32>) -> tensor<16x2xf32>
  %new = train.sub %w, %dw : tensor<16x2xf32>
  train.return %new : tensor<16x2xf32>
}

// -----

// CHECK-LABEL: @columns
// CHECK: train.scatter add {{.*}} -> tensor<2x3xf32>
train.step @columns(%dy: tensor<2x2xf32>) {
  %i = train.constant dense<[[7, 0]]> : tensor<1x2xi32>
  %zeros = train.constant dense<0.0> : tensor<2x12xf32>
  %dw = train.scatter add %zeros[%i], %dy axis 1
      : (tensor<2x12xf32>, tensor<1x2xi32>, tensor<2x2xf32>) -> tensor<2x12xf32>
  %y = train.exp %dw : tensor<2x12xf32>
  train.return %y : tensor<2x12xf32>
}

// -----

// Too many indices, a target that is not zeros, an index for each element, and a use in memory.
// CHECK-LABEL: @left_alone
// CHECK-NOT: train.gather
train.step @left_alone(%w: tensor<16x2xf32>, %five: tensor<5x2xf32>, %dy: tensor<1x2xf32>) {
  %many = train.constant dense<1> : tensor<5x1xi64>
  %one = train.constant dense<1> : tensor<1x1xi64>
  %each = train.constant dense<[[1, 2]]> : tensor<1x2xi64>
  %zeros = train.constant dense<0.0> : tensor<16x2xf32>
  %a = train.scatter add %zeros[%many], %five axis 0
      : (tensor<16x2xf32>, tensor<5x1xi64>, tensor<5x2xf32>) -> tensor<16x2xf32>
  %b = train.scatter add %w[%one], %dy axis 0
      : (tensor<16x2xf32>, tensor<1x1xi64>, tensor<1x2xf32>) -> tensor<16x2xf32>
  %c = train.scatter add %zeros[%each], %dy axis 0
      : (tensor<16x2xf32>, tensor<1x2xi64>, tensor<1x2xf32>) -> tensor<16x2xf32>
  %d = train.scatter add %zeros[%one], %dy axis 0
      : (tensor<16x2xf32>, tensor<1x1xi64>, tensor<1x2xf32>) -> tensor<16x2xf32>
  %ab = train.add %a, %b : tensor<16x2xf32>
  %abc = train.add %ab, %c : tensor<16x2xf32>
  train.return %abc, %d : tensor<16x2xf32>, tensor<16x2xf32>
}
