// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -stepc-pipeline | stepc-compare %s -

train.step @padded(%x: tensor<2x2x3x4xf64>, %w: tensor<3x2x3x2xf64>, %b: tensor<3xf64>,
    %weights: tensor<2x3x3x5xf64>) {
  %y = train.convolution %x, %w, %b padding [1, 1, 0, 2]
      : (tensor<2x2x3x4xf64>, tensor<3x2x3x2xf64>, tensor<3xf64>) -> tensor<2x3x3x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x3x5xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x3x3x5xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x2x3x4xf64>, tensor<3x2x3x2xf64>, tensor<3xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x3x3x5xf64>, tensor<2x2x3x4xf64>, tensor<3x2x3x2xf64>, tensor<3xf64>
}

// -----

train.step @fewer_filters_than_channels(%x: tensor<2x3x4x3xf64>, %w: tensor<2x3x2x3xf64>,
    %weights: tensor<2x2x4x3xf64>) {
  %y = train.convolution %x, %w padding [3, -1, 1, 1] dilations [2, 1]
      : (tensor<2x3x4x3xf64>, tensor<2x3x2x3xf64>) -> tensor<2x2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x2x4x3xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<2x3x4x3xf64>, tensor<2x3x2x3xf64>
  train.return %y, %dx, %dw : tensor<2x2x4x3xf64>, tensor<2x3x4x3xf64>, tensor<2x3x2x3xf64>
}

// -----

train.step @strided(%x: tensor<2x2x6x8xf64>, %w: tensor<2x2x3x2xf64>,
    %weights: tensor<2x2x3x2xf64>) {
  %y = train.convolution %x, %w strides [2, 3] padding [1, 1, 0, 0] dilations [1, 3]
      : (tensor<2x2x6x8xf64>, tensor<2x2x3x2xf64>) -> tensor<2x2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x2x3x2xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<2x2x6x8xf64>, tensor<2x2x3x2xf64>
  train.return %y, %dx, %dw : tensor<2x2x3x2xf64>, tensor<2x2x6x8xf64>, tensor<2x2x3x2xf64>
}

// -----

train.step @stride_beyond_the_filter(%x: tensor<1x2x4x5xf64>, %w: tensor<3x2x1x1xf64>,
    %weights: tensor<1x3x2x3xf64>) {
  %y = train.convolution %x, %w strides [2, 2]
      : (tensor<1x2x4x5xf64>, tensor<3x2x1x1xf64>) -> tensor<1x3x2x3xf64>
  %weighted = train.mul %y, %weights : tensor<1x3x2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<1x3x2x3xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<1x2x4x5xf64>, tensor<3x2x1x1xf64>
  train.return %y, %dx, %dw : tensor<1x3x2x3xf64>, tensor<1x2x4x5xf64>, tensor<3x2x1x1xf64>
}

// -----

train.step @only_padding_is_seen(%x: tensor<1x2x1xf64>, %w: tensor<1x2x1xf64>, %b: tensor<1xf64>,
    %weights: tensor<1x1x1xf64>) {
  %y = train.convolution %x, %w, %b strides [4] padding [2, 0]
      : (tensor<1x2x1xf64>, tensor<1x2x1xf64>, tensor<1xf64>) -> tensor<1x1x1xf64>
  %weighted = train.mul %y, %weights : tensor<1x1x1xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<1x1x1xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<1x2x1xf64>, tensor<1x2x1xf64>, tensor<1xf64>
  train.return %y, %dx, %dw, %db
      : tensor<1x1x1xf64>, tensor<1x2x1xf64>, tensor<1x2x1xf64>, tensor<1xf64>
}

// -----

train.step @groups(%x: tensor<2x4x5xf64>, %w: tensor<6x2x2xf64>, %b: tensor<6xf64>,
    %weights: tensor<2x6x2xf64>) {
  %y = train.convolution %x, %w, %b strides [2] groups 2
      : (tensor<2x4x5xf64>, tensor<6x2x2xf64>, tensor<6xf64>) -> tensor<2x6x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x6x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x6x2xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x4x5xf64>, tensor<6x2x2xf64>, tensor<6xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x6x2xf64>, tensor<2x4x5xf64>, tensor<6x2x2xf64>, tensor<6xf64>
}

// -----

train.step @depthwise(%x: tensor<2x3x3x3xf64>, %w: tensor<3x1x2x3xf64>, %b: tensor<3xf64>,
    %weights: tensor<2x3x2x3xf64>) {
  %y = train.convolution %x, %w, %b padding [0, 0, 1, 1] groups 3
      : (tensor<2x3x3x3xf64>, tensor<3x1x2x3xf64>, tensor<3xf64>) -> tensor<2x3x2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x3x2x3xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x3x3x3xf64>, tensor<3x1x2x3xf64>, tensor<3xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x3x2x3xf64>, tensor<2x3x3x3xf64>, tensor<3x1x2x3xf64>, tensor<3xf64>
}

// -----

train.step @depthwise_with_two_filters_each(%x: tensor<1x2x5x3xf64>, %w: tensor<4x1x3x2xf64>,
    %weights: tensor<1x4x2x2xf64>) {
  %y = train.convolution %x, %w strides [2, 1] groups 2
      : (tensor<1x2x5x3xf64>, tensor<4x1x3x2xf64>) -> tensor<1x4x2x2xf64>
  %weighted = train.mul %y, %weights : tensor<1x4x2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<1x4x2x2xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<1x2x5x3xf64>, tensor<4x1x3x2xf64>
  train.return %y, %dx, %dw : tensor<1x4x2x2xf64>, tensor<1x2x5x3xf64>, tensor<4x1x3x2xf64>
}

// -----

train.step @volume(%x: tensor<1x2x3x2x4xf64>, %w: tensor<2x2x2x2x3xf64>,
    %weights: tensor<1x2x2x2x2xf64>) {
  %y = train.convolution %x, %w strides [1, 1, 2] padding [0, 0, 1, 0, 1, 0]
      : (tensor<1x2x3x2x4xf64>, tensor<2x2x2x2x3xf64>) -> tensor<1x2x2x2x2xf64>
  %weighted = train.mul %y, %weights : tensor<1x2x2x2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3, 4] : (tensor<1x2x2x2x2xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<1x2x3x2x4xf64>, tensor<2x2x2x2x3xf64>
  train.return %y, %dx, %dw : tensor<1x2x2x2x2xf64>, tensor<1x2x3x2x4xf64>, tensor<2x2x2x2x3xf64>
}

// -----

train.step @by_lines(%x: tensor<2x1x2x64xf64>, %w: tensor<1x1x2x3xf64>,
    %weights: tensor<2x1x2x64xf64>) {
  %y = train.convolution %x, %w padding [1, 0, 1, 1]
      : (tensor<2x1x2x64xf64>, tensor<1x1x2x3xf64>) -> tensor<2x1x2x64xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x2x64xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x1x2x64xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<2x1x2x64xf64>, tensor<1x1x2x3xf64>
  train.return %y, %dx, %dw : tensor<2x1x2x64xf64>, tensor<2x1x2x64xf64>, tensor<1x1x2x3xf64>
}

// -----

train.step @transposed(%x: tensor<2x4x2x3xf64>, %w: tensor<4x1x3x2xf64>, %b: tensor<2xf64>,
    %weights: tensor<2x2x5x4xf64>) {
  %y = train.transposed_convolution %x, %w, %b strides [2, 1] padding [1, 0, 0, 0] groups 2
      : (tensor<2x4x2x3xf64>, tensor<4x1x3x2xf64>, tensor<2xf64>) -> tensor<2x2x5x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x2x5x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x2x5x4xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x4x2x3xf64>, tensor<4x1x3x2xf64>, tensor<2xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x2x5x4xf64>, tensor<2x4x2x3xf64>, tensor<4x1x3x2xf64>, tensor<2xf64>
}

// -----

train.step @transposed_without_strides(%x: tensor<2x3x4xf64>, %w: tensor<3x2x2xf64>,
    %b: tensor<2xf64>, %weights: tensor<2x2x5xf64>) {
  %y = train.transposed_convolution %x, %w, %b padding [1, 0] dilations [2]
      : (tensor<2x3x4xf64>, tensor<3x2x2xf64>, tensor<2xf64>) -> tensor<2x2x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x2x5xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x2x5xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x3x4xf64>, tensor<3x2x2xf64>, tensor<2xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x2x5xf64>, tensor<2x3x4xf64>, tensor<3x2x2xf64>, tensor<2xf64>
}

// -----

train.step @max_pool(%x: tensor<1x2x5x4xf64>, %weights: tensor<1x2x3x3xf64>) {
  %y = train.max_pool %x window [3, 2] strides [2, 1] padding [1, 1, 0, 1] dilations [1, 2]
      : (tensor<1x2x5x4xf64>) -> tensor<1x2x3x3xf64>
  %weighted = train.mul %y, %weights : tensor<1x2x3x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<1x2x3x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<1x2x5x4xf64>
  train.return %y, %dx : tensor<1x2x3x3xf64>, tensor<1x2x5x4xf64>
}

// -----

train.step @max_pool_rounded_up(%x: tensor<2x1x7xf64>, %weights: tensor<2x1x3xf64>) {
  %y = train.max_pool %x window [2] strides [3] : (tensor<2x1x7xf64>) -> tensor<2x1x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x1x7xf64>
  train.return %y, %dx : tensor<2x1x3xf64>, tensor<2x1x7xf64>
}

// -----

train.step @mean_pool(%x: tensor<1x2x4x4xf64>, %weights: tensor<1x2x4x2xf64>) {
  %y = train.mean_pool %x window [3, 3] strides [1, 2] padding [1, 1, 1, 0]
      : (tensor<1x2x4x4xf64>) -> tensor<1x2x4x2xf64>
  %weighted = train.mul %y, %weights : tensor<1x2x4x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<1x2x4x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<1x2x4x4xf64>
  train.return %y, %dx : tensor<1x2x4x2xf64>, tensor<1x2x4x4xf64>
}

// -----

train.step @mean_pool_counts_padding(%x: tensor<2x1x6xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.mean_pool %x window [3] strides [2] padding [1, 1] count_padding
      : (tensor<2x1x6xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x1x6xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x1x6xf64>
}

// -----

train.step @batch_norm(%x: tensor<2x3x2x2xf64>, %s: tensor<3xf64>, %b: tensor<3xf64>,
    %weights: tensor<2x3x2x2xf64>) {
  %y = train.batch_norm %x scale %s bias %b epsilon 1.0e-5
      : (tensor<2x3x2x2xf64>, tensor<3xf64>, tensor<3xf64>) -> tensor<2x3x2x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x3x2x2xf64>) -> tensor<f64>
  %dx, %ds, %db = train.grad %loss wrt %x, %s, %b
      : tensor<f64>, tensor<2x3x2x2xf64>, tensor<3xf64>, tensor<3xf64>
  train.return %y, %dx, %ds, %db
      : tensor<2x3x2x2xf64>, tensor<2x3x2x2xf64>, tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @bare_batch_norm(%x: tensor<4x2xf64>, %weights: tensor<4x2xf64>) {
  %y = train.batch_norm %x epsilon 1.0e-5 : (tensor<4x2xf64>) -> tensor<4x2xf64>
  %weighted = train.mul %y, %weights : tensor<4x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<4x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<4x2xf64>
  train.return %y, %dx : tensor<4x2xf64>, tensor<4x2xf64>
}

// -----

train.step @unfold(%x: tensor<2x10x2xf64>, %weights: tensor<2x3x3x2xf64>) {
  %y = train.unfold %x axis 1 stride 2 dilation 2 : (tensor<2x10x2xf64>) -> tensor<2x3x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x3x3x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x10x2xf64>
  train.return %y, %dx : tensor<2x3x3x2xf64>, tensor<2x10x2xf64>
}
