// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @rank(%x: tensor<2x4xf32>, %w: tensor<2x2xf32>) {
  // expected-error @+1 {{needs images of one rank, from 3 to 5}}
  %y = train.convolution %x, %w : (tensor<2x4xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  train.return
}

// -----

train.step @empty(%x: tensor<0x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{cannot take or give an empty image}}
  %y = train.convolution %x, %w : (tensor<0x2x4xf32>, tensor<2x2x3xf32>) -> tensor<0x2x2xf32>
  train.return
}

// -----

train.step @elements(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf16>) {
  // expected-error @+1 {{element type}}
  %y = train.convolution %x, %w : (tensor<1x2x4xf32>, tensor<2x2x3xf16>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @weight_rank(%x: tensor<1x2x4xf32>, %w: tensor<2xf32>) {
  // expected-error @+1 {{the window must have 1 numbers, not 0}}
  %y = train.convolution %x, %w : (tensor<1x2x4xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @stride(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{strides must be from 1 to 1048576, not 0}}
  %y = train.convolution %x, %w strides [0]
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @padding(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{padding must have 2 numbers, not 1}}
  %y = train.convolution %x, %w padding [1]
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @dilation(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{dilations must be from 1 to 1048576}}
  %y = train.convolution %x, %w dilations [9223372036854775807]
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @huge(%x: tensor<1048576x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{of more than 2^40 elements}}
  %y = train.convolution %x, %w padding [0, 1048576]
      : (tensor<1048576x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @groups(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{cannot cut 2 channels and 2 filters into 3 groups}}
  %y = train.convolution %x, %w groups 3
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @no_groups(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{into 0 groups}}
  %y = train.convolution %x, %w groups 0
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @weight(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{tensor<2x1x3xf32>}}
  %y = train.convolution %x, %w groups 2
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @result(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{tensor<1x2x2xf32>}}
  %y = train.convolution %x, %w : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x3xf32>
  train.return
}

// -----

train.step @bias(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{tensor<2xf32>}}
  %y = train.convolution %x, %w, %b
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>, tensor<3xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @transposed(%x: tensor<1x2x4xf32>, %w: tensor<2x2x3xf32>) {
  // expected-error @+1 {{input}}
  %y = train.transposed_convolution %x, %w
      : (tensor<1x2x4xf32>, tensor<2x2x3xf32>) -> tensor<1x2x5xf32>
  train.return
}

// -----

train.step @pool_padding(%x: tensor<1x2x4xf32>) {
  // expected-error @+1 {{padding must be from 0 to 1, not 2}}
  %y = train.max_pool %x window [2] padding [2, 0] : (tensor<1x2x4xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @pool_dilation(%x: tensor<1x2x4xf32>) {
  // expected-error @+1 {{a dilation of 5 could step over an extent of 4}}
  %y = train.max_pool %x window [2] padding [2, 2] dilations [5]
      : (tensor<1x2x4xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @last_window_in_the_padding(%x: tensor<1x2x4xf32>) {
  // expected-error @+1 {{tensor<1x2x1xf32>}}
  %y = train.mean_pool %x window [2] strides [5] padding [1, 1]
      : (tensor<1x2x4xf32>) -> tensor<1x2x2xf32>
  train.return
}

// -----

train.step @positions(%x: tensor<1x2x4xf32>) {
  // expected-error @+1 {{positions}}
  %y, %positions = train.max_pool %x window [3]
      : (tensor<1x2x4xf32>) -> (tensor<1x2x2xf32>, tensor<2xi64>)
  train.return
}

// -----

train.step @no_channels(%x: tensor<4xf32>) {
  // expected-error @+1 {{input must have at least rank 2}}
  %y = train.batch_norm %x epsilon 0.0 : (tensor<4xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @epsilon(%x: tensor<1x2x4xf32>) {
  // expected-error @+1 {{epsilon must be finite and at least 0}}
  %y = train.batch_norm %x epsilon -1.0 : (tensor<1x2x4xf32>) -> tensor<1x2x4xf32>
  train.return
}

// -----

train.step @no_samples(%x: tensor<0x2xf32>) {
  // expected-error @+1 {{cannot take an empty input}}
  %y = train.batch_norm %x epsilon 0.0 : (tensor<0x2xf32>) -> tensor<0x2xf32>
  train.return
}

// -----

train.step @scale(%x: tensor<1x2x4xf32>, %s: tensor<4xf32>) {
  // expected-error @+1 {{tensor<2xf32>}}
  %y = train.batch_norm %x scale %s epsilon 0.0
      : (tensor<1x2x4xf32>, tensor<4xf32>) -> tensor<1x2x4xf32>
  train.return
}

// -----

train.step @unfold_rank(%x: tensor<4xf32>) {
  // expected-error @+1 {{result must have at least rank 2}}
  %y = train.unfold %x axis 0 : (tensor<4xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @unfold_stride(%x: tensor<4xf32>) {
  // expected-error @+1 {{stride and dilation must be at least 1}}
  %y = train.unfold %x axis 0 stride 0 : (tensor<4xf32>) -> tensor<2x2xf32>
  train.return
}

// -----

train.step @no_windows(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs a window that is not empty}}
  %y = train.unfold %x axis 0 : (tensor<4xf32>) -> tensor<0x2xf32>
  train.return
}

// -----

train.step @unfold_reach(%x: tensor<4xf32>) {
  // expected-error @+1 {{2 windows of 3 do not fit an extent of 4}}
  %y = train.unfold %x axis 0 stride 2 : (tensor<4xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @unfold_result(%x: tensor<3x4xf32>) {
  // expected-error @+1 {{tensor<3x2x2xf32>}}
  %y = train.unfold %x axis 1 : (tensor<3x4xf32>) -> tensor<2x2x2xf32>
  train.return
}
