// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @plain(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @causal(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 causal
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @no_batch_more_queries_than_keys(%q: tensor<4x2xf64>, %k: tensor<3x2xf64>,
    %v: tensor<3x1xf64>, %weights: tensor<4x1xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 causal
      : (tensor<4x2xf64>, tensor<3x2xf64>, tensor<3x1xf64>) -> tensor<4x1xf64>
  %weighted = train.mul %y, %weights : tensor<4x1xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<4x1xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<4x2xf64>, tensor<3x2xf64>, tensor<3x1xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<4x1xf64>, tensor<4x2xf64>, tensor<3x2xf64>, tensor<3x1xf64>
}

// -----

train.step @float_mask(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %mask: tensor<3x5xf64>, %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 mask %mask
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<3x5xf64>)
          -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv, %dmask = train.grad %loss wrt %q, %k, %v, %mask
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<3x5xf64>
  train.return %y, %dq, %dk, %dv, %dmask
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<3x5xf64>
}

// -----

train.step @boolean_mask(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %mask: tensor<2x1x5xi1>, %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 causal mask %mask
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<2x1x5xi1>)
          -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @query_that_sees_nothing(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>,
    %v: tensor<2x5x2xf64>, %weights: tensor<2x3x2xf64>) {
  %mask = train.constant dense<[[true], [false], [true]]> : tensor<3x1xi1>
  %y = train.attention %q, %k, %v scale 0.5 mask %mask
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<3x1xi1>)
          -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @infinite_mask(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %weights: tensor<2x3x2xf64>) {
  %mask = train.constant dense<[[0.0], [0xFFF0000000000000], [1.0]]> : tensor<3x1xf64>
  %y = train.attention %q, %k, %v scale 0.5 mask %mask
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<3x1xf64>)
          -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @dropout(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %key: tensor<i64>, %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 dropout 0.4 key %key
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<i64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>
}

// -----

train.step @mask_and_dropout(%q: tensor<2x3x4xf64>, %k: tensor<2x5x4xf64>, %v: tensor<2x5x2xf64>,
    %mask: tensor<5xf64>, %key: tensor<i64>, %weights: tensor<2x3x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5 causal mask %mask dropout 0.4 key %key
      : (tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<5xf64>, tensor<i64>)
          -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dq, %dk, %dv, %dmask = train.grad %loss wrt %q, %k, %v, %mask
      : tensor<f64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<5xf64>
  train.return %y, %dq, %dk, %dv, %dmask
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<2x5x4xf64>, tensor<2x5x2xf64>, tensor<5xf64>
}

// -----

train.step @no_keys(%q: tensor<2x3xf64>, %k: tensor<0x3xf64>, %v: tensor<0x2xf64>,
    %weights: tensor<2x2xf64>) {
  %y = train.attention %q, %k, %v scale 0.5
      : (tensor<2x3xf64>, tensor<0x3xf64>, tensor<0x2xf64>) -> tensor<2x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x2xf64>) -> tensor<f64>
  %dq, %dk, %dv = train.grad %loss wrt %q, %k, %v
      : tensor<f64>, tensor<2x3xf64>, tensor<0x3xf64>, tensor<0x2xf64>
  train.return %y, %dq, %dk, %dv
      : tensor<2x2xf64>, tensor<2x3xf64>, tensor<0x3xf64>, tensor<0x2xf64>
}

// -----

!q = tensor<2x4x3x2xf64>
!k = tensor<2x2x5x2xf64>
train.step @grouped(%q: !q, %k: !k, %v: !k, %mask: tensor<4x1x5xf64>, %weights: !q) {
  %y = train.attention %q, %k, %v scale 0.5 causal mask %mask
      : (!q, !k, !k, tensor<4x1x5xf64>) -> !q
  %weighted = train.mul %y, %weights : !q
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (!q) -> tensor<f64>
  %dq, %dk, %dv, %dmask = train.grad %loss wrt %q, %k, %v, %mask
      : tensor<f64>, !q, !k, !k, tensor<4x1x5xf64>
  train.return %y, %dq, %dk, %dv, %dmask : !q, !q, !k, !k, tensor<4x1x5xf64>
}
