// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @neg(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.neg %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @abs(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.abs %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @floor(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.floor %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @round(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.round %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @exp(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.exp %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @expm1(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.expm1 %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @tanh(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.tanh %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @erf(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.erf %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @sin(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.sin %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @cos(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.cos %x : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @sqrt(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<2x3xf64>
  %y = train.sqrt %positive : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @rsqrt(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<2x3xf64>
  %y = train.rsqrt %positive : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @log(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<2x3xf64>
  %y = train.log %positive : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @log1p(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<2x3xf64>
  %y = train.log1p %positive : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}
