// Each decomposition against its op's reference semantics.
// RUN: stepc-opt %s -split-input-file -decompose | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -stepc-pipeline | stepc-compare %s -

train.step @by_overlapping_lines(%x: tensor<16x4x5x8xf32>, %w: tensor<6x2x3x3xf32>,
    %b: tensor<6xf32>) {
  %y = train.convolution %x, %w, %b strides [2, 1] padding [1, 1, 1, 1] groups 2
      : (tensor<16x4x5x8xf32>, tensor<6x2x3x3xf32>, tensor<6xf32>) -> tensor<16x6x3x8xf32>
  train.return %y : tensor<16x6x3x8xf32>
}

// -----

train.step @narrow(%x: tensor<2x8x4x4xbf16>, %w: tensor<3x8x3x3xbf16>, %b: tensor<3xbf16>) {
  %y = train.convolution %x, %w, %b
      : (tensor<2x8x4x4xbf16>, tensor<3x8x3x3xbf16>, tensor<3xbf16>) -> tensor<2x3x2x2xbf16>
  train.return %y : tensor<2x3x2x2xbf16>
}

// -----

train.step @narrow_depthwise(%x: tensor<2x3x9xf16>, %w: tensor<3x1x5xf16>, %b: tensor<3xf16>) {
  %y = train.convolution %x, %w, %b groups 3
      : (tensor<2x3x9xf16>, tensor<3x1x5xf16>, tensor<3xf16>) -> tensor<2x3x5xf16>
  train.return %y : tensor<2x3x5xf16>
}

// -----

train.step @narrow_transposed(%x: tensor<2x3x4xbf16>, %w: tensor<3x2x5xbf16>, %b: tensor<2xbf16>) {
  %y = train.transposed_convolution %x, %w, %b strides [2]
      : (tensor<2x3x4xbf16>, tensor<3x2x5xbf16>, tensor<2xbf16>) -> tensor<2x2x11xbf16>
  train.return %y : tensor<2x2x11xbf16>
}

// -----

train.step @positions(%x: tensor<2x2x3x5x4xbf16>) {
  %y, %positions = train.max_pool %x window [2, 3, 2] strides [1, 2, 2] padding [0, 0, 1, 1, 0, 0]
      : (tensor<2x2x3x5x4xbf16>) -> (tensor<2x2x2x3x2xbf16>, tensor<2x2x2x3x2xi64>)
  train.return %y, %positions : tensor<2x2x2x3x2xbf16>, tensor<2x2x2x3x2xi64>
}

// -----

train.step @narrow_mean(%x: tensor<1x2x6x6xbf16>) {
  %y = train.mean_pool %x window [5, 5] padding [2, 2, 2, 2]
      : (tensor<1x2x6x6xbf16>) -> tensor<1x2x6x6xbf16>
  train.return %y : tensor<1x2x6x6xbf16>
}

// -----

train.step @narrow_batch_norm(%x: tensor<8x3x5xf16>, %s: tensor<3xf32>) {
  %y = train.batch_norm %x scale %s epsilon 1.0e-5
      : (tensor<8x3x5xf16>, tensor<3xf32>) -> tensor<8x3x5xf16>
  train.return %y : tensor<8x3x5xf16>
}

// -----

// Ties, NaNs, and a first window with only padding and minus infinity.
train.step @special_values() {
  %x = train.constant dense<[[[[0xFF800000, 1.0, 1.0, 0x7FC00000],
                               [0xFF800000, 1.0, 0x7FC00000, 2.0]]]]> : tensor<1x1x2x4xf32>
  %y, %positions = train.max_pool %x window [2, 2] padding [0, 0, 1, 0]
      : (tensor<1x1x2x4xf32>) -> (tensor<1x1x1x4xf32>, tensor<1x1x1x4xi64>)
  train.return %positions : tensor<1x1x1x4xi64>
}
