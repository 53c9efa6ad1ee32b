// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @relu(%x: tensor<3x4xf64>, %weights: tensor<3x4xf64>) {
  %y = train.relu %x : tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x4xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<3x4xf64>
}

// -----

train.step @sigmoid(%x: tensor<3x4xf64>, %weights: tensor<3x4xf64>) {
  %y = train.sigmoid %x : tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x4xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<3x4xf64>
}

// -----

train.step @silu(%x: tensor<3x4xf64>, %weights: tensor<3x4xf64>) {
  %y = train.silu %x : tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x4xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<3x4xf64>
}

// -----

train.step @gelu(%x: tensor<3x4xf64>, %weights: tensor<3x4xf64>) {
  %y = train.gelu %x : tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x4xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<3x4xf64>
}

// -----

train.step @gelu_tanh(%x: tensor<3x4xf64>, %weights: tensor<3x4xf64>) {
  %y = train.gelu tanh %x : tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x4xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<3x4xf64>
}

// -----

train.step @softmax_last(%x: tensor<2x5xf64>, %weights: tensor<2x5xf64>) {
  %y = train.softmax %x axis 1 : tensor<2x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x5xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x5xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5xf64>
  train.return %y, %dx : tensor<2x5xf64>, tensor<2x5xf64>
}

// -----

train.step @softmax_middle(%x: tensor<2x3x4xf64>, %weights: tensor<2x3x4xf64>) {
  %y = train.softmax %x axis 1 : tensor<2x3x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x3x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @softmax_empty(%x: tensor<2x0xf64>, %weights: tensor<2x0xf64>) {
  %y = train.softmax %x axis 1 : tensor<2x0xf64>
  %weighted = train.mul %y, %weights : tensor<2x0xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x0xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x0xf64>
  train.return %y, %dx : tensor<2x0xf64>, tensor<2x0xf64>
}

// -----

train.step @log_softmax_last(%x: tensor<2x5xf64>, %weights: tensor<2x5xf64>) {
  %y = train.log_softmax %x axis 1 : tensor<2x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x5xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x5xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5xf64>
  train.return %y, %dx : tensor<2x5xf64>, tensor<2x5xf64>
}

// -----

train.step @log_softmax_middle(%x: tensor<2x3x4xf64>, %weights: tensor<2x3x4xf64>) {
  %y = train.log_softmax %x axis 1 : tensor<2x3x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<2x3x4xf64>, tensor<2x3x4xf64>
}

// -----

train.step @log_softmax_empty(%x: tensor<2x0xf64>, %weights: tensor<2x0xf64>) {
  %y = train.log_softmax %x axis 1 : tensor<2x0xf64>
  %weighted = train.mul %y, %weights : tensor<2x0xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x0xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x0xf64>
  train.return %y, %dx : tensor<2x0xf64>, tensor<2x0xf64>
}
