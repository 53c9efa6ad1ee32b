// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @sum_dropping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<3xf64>) {
  %y = train.reduce_sum %x [0, 2] : (tensor<2x3x4xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<2x3x4xf64>
}

// -----

train.step @sum_keeping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.reduce_sum %x [1] : (tensor<2x3x4xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @prod_dropping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<3xf64>) {
  %y = train.reduce_prod %x [0, 2] : (tensor<2x3x4xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<2x3x4xf64>
}

// -----

train.step @prod_keeping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.reduce_prod %x [1] : (tensor<2x3x4xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @max_dropping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<3xf64>) {
  %y = train.reduce_max %x [0, 2] : (tensor<2x3x4xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<2x3x4xf64>
}

// -----

train.step @max_keeping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.reduce_max %x [1] : (tensor<2x3x4xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @min_dropping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<3xf64>) {
  %y = train.reduce_min %x [0, 2] : (tensor<2x3x4xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<2x3x4xf64>
}

// -----

train.step @min_keeping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.reduce_min %x [1] : (tensor<2x3x4xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @mean_dropping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<3xf64>) {
  %y = train.reduce_mean %x [0, 2] : (tensor<2x3x4xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<2x3x4xf64>
}

// -----

train.step @mean_keeping_axes(%x: tensor<2x3x4xf64>, %weights: tensor<2x1x4xf64>) {
  %y = train.reduce_mean %x [1] : (tensor<2x3x4xf64>) -> tensor<2x1x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x1x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x1x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x1x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @no_axes(%x: tensor<f64>, %weights: tensor<f64>) {
  %y = train.reduce_mean %x [] : (tensor<f64>) -> tensor<f64>
  %weighted = train.mul %y, %weights : tensor<f64>
  %loss = train.reduce_sum %weighted [] : (tensor<f64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<f64>
  train.return %y, %dx : tensor<f64>, tensor<f64>
}

// -----

train.step @sum_of_nothing(%x: tensor<2x0xf64>, %weights: tensor<2xf64>) {
  %y = train.reduce_sum %x [1] : (tensor<2x0xf64>) -> tensor<2xf64>
  %weighted = train.mul %y, %weights : tensor<2xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x0xf64>
  train.return %y, %dx : tensor<2xf64>, tensor<2x0xf64>
}

// -----

train.step @product_with_zeros(%x: tensor<3x3xf64>, %weights: tensor<3xf64>) {
  %which = train.constant dense<[[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]>
      : tensor<3x3xf64>
  %fixed = train.stop_gradient %x : tensor<3x3xf64>
  %cancel = train.mul %fixed, %which : tensor<3x3xf64>
  %factors = train.sub %x, %cancel : tensor<3x3xf64>
  %y = train.reduce_prod %factors [1] : (tensor<3x3xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3x3xf64>
}

// -----

train.step @tied_maxima(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %copies = train.broadcast %x : (tensor<3xf64>) -> tensor<4x3xf64>
  %y = train.reduce_max %copies [0] : (tensor<4x3xf64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @cumsum(%x: tensor<2x5x3xf64>, %weights: tensor<2x5x3xf64>) {
  %y = train.cumsum %x axis 1 : tensor<2x5x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x5x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x5x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5x3xf64>
  train.return %y, %dx : tensor<2x5x3xf64>, tensor<2x5x3xf64>
}

// -----

train.step @long_cumsum(%x: tensor<2x70xf64>, %weights: tensor<2x70xf64>) {
  %y = train.cumsum %x axis 1 : tensor<2x70xf64>
  %weighted = train.mul %y, %weights : tensor<2x70xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x70xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x70xf64>
  train.return %y, %dx : tensor<2x70xf64>, tensor<2x70xf64>
}

// -----

train.step @topk(%x: tensor<2x5x3xf64>, %weights: tensor<2x2x3xf64>) {
  %y, %i = train.topk %x axis 1 : (tensor<2x5x3xf64>) -> (tensor<2x2x3xf64>, tensor<2x2x3xi64>)
  %weighted = train.mul %y, %weights : tensor<2x2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5x3xf64>
  train.return %y, %dx : tensor<2x2x3xf64>, tensor<2x5x3xf64>
}

// -----

train.step @sort(%x: tensor<2x12xf64>, %weights: tensor<2x12xf64>) {
  %y, %i = train.topk %x axis 1 smallest
      : (tensor<2x12xf64>) -> (tensor<2x12xf64>, tensor<2x12xi64>)
  %weighted = train.mul %y, %weights : tensor<2x12xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x12xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x12xf64>
  train.return %y, %dx : tensor<2x12xf64>, tensor<2x12xf64>
}
