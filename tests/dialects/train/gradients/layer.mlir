// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @matmul(%a: tensor<2x3xf64>, %b: tensor<3x4xf64>, %c: tensor<4xf64>,
    %weights: tensor<2x4xf64>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x3xf64>, tensor<3x4xf64>, tensor<4xf64>) -> tensor<2x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x4xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x3xf64>, tensor<3x4xf64>, tensor<4xf64>
  train.return %y, %da, %db, %dc : tensor<2x4xf64>, tensor<2x3xf64>, tensor<3x4xf64>, tensor<4xf64>
}

// -----

train.step @batches_broadcast(%a: tensor<2x1x2x3xf64>, %b: tensor<3x3x2xf64>, %c: tensor<2x1xf64>,
    %weights: tensor<2x3x2x2xf64>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x1x2x3xf64>, tensor<3x3x2xf64>, tensor<2x1xf64>) -> tensor<2x3x2x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2, 3] : (tensor<2x3x2x2xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x1x2x3xf64>, tensor<3x3x2xf64>, tensor<2x1xf64>
  train.return %y, %da, %db, %dc
      : tensor<2x3x2x2xf64>, tensor<2x1x2x3xf64>, tensor<3x3x2xf64>, tensor<2x1xf64>
}

// -----

train.step @shared_lhs(%a: tensor<2x3xf64>, %b: tensor<2x3x2xf64>, %weights: tensor<2x2x2xf64>) {
  %y = train.matmul %a, %b : (tensor<2x3xf64>, tensor<2x3x2xf64>) -> tensor<2x2x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x2x2xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x3xf64>, tensor<2x3x2xf64>
  train.return %y, %da, %db : tensor<2x2x2xf64>, tensor<2x3xf64>, tensor<2x3x2xf64>
}

// -----

train.step @shared_rhs(%a: tensor<2x3x4xf64>, %b: tensor<4x2xf64>, %c: tensor<1x1x2xf64>,
    %weights: tensor<2x3x2xf64>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<1x1x2xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<1x1x2xf64>
  train.return %y, %da, %db, %dc
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<1x1x2xf64>
}

// -----

train.step @shared_rhs_with_rows_added(%a: tensor<2x3x4xf64>, %b: tensor<4x2xf64>,
    %c: tensor<3x1xf64>, %weights: tensor<2x3x2xf64>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<3x1xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<3x1xf64>
  train.return %y, %da, %db, %dc
      : tensor<2x3x2xf64>, tensor<2x3x4xf64>, tensor<4x2xf64>, tensor<3x1xf64>
}

// -----

train.step @empty_product(%a: tensor<2x0xf64>, %b: tensor<0x3xf64>, %c: tensor<f64>,
    %weights: tensor<2x3xf64>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x0xf64>, tensor<0x3xf64>, tensor<f64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x0xf64>, tensor<0x3xf64>, tensor<f64>
  train.return %y, %da, %db, %dc : tensor<2x3xf64>, tensor<2x0xf64>, tensor<0x3xf64>, tensor<f64>
}

// -----

train.step @linear(%x: tensor<2x3x4xf64>, %w: tensor<5x4xf64>, %b: tensor<5xf64>,
    %weights: tensor<2x3x5xf64>) {
  %y = train.linear %x, %w, %b
      : (tensor<2x3x4xf64>, tensor<5x4xf64>, tensor<5xf64>) -> tensor<2x3x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x5xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x5xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<2x3x4xf64>, tensor<5x4xf64>, tensor<5xf64>
  train.return %y, %dx, %dw, %db
      : tensor<2x3x5xf64>, tensor<2x3x4xf64>, tensor<5x4xf64>, tensor<5xf64>
}

// -----

train.step @linear_of_vector(%x: tensor<4xf64>, %w: tensor<5x4xf64>, %weights: tensor<5xf64>) {
  %y = train.linear %x, %w : (tensor<4xf64>, tensor<5x4xf64>) -> tensor<5xf64>
  %weighted = train.mul %y, %weights : tensor<5xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<5xf64>) -> tensor<f64>
  %dx, %dw = train.grad %loss wrt %x, %w : tensor<f64>, tensor<4xf64>, tensor<5x4xf64>
  train.return %y, %dx, %dw : tensor<5xf64>, tensor<4xf64>, tensor<5x4xf64>
}

// -----

train.step @linear_of_nothing(%x: tensor<0x4xf64>, %w: tensor<2x4xf64>, %b: tensor<2xf64>,
    %weights: tensor<0x2xf64>) {
  %y = train.linear %x, %w, %b
      : (tensor<0x4xf64>, tensor<2x4xf64>, tensor<2xf64>) -> tensor<0x2xf64>
  %weighted = train.mul %y, %weights : tensor<0x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<0x2xf64>) -> tensor<f64>
  %dx, %dw, %db = train.grad %loss wrt %x, %w, %b
      : tensor<f64>, tensor<0x4xf64>, tensor<2x4xf64>, tensor<2xf64>
  train.return %y, %dx, %dw, %db : tensor<0x2xf64>, tensor<0x4xf64>, tensor<2x4xf64>, tensor<2xf64>
}

// -----

train.step @layer_norm(%x: tensor<2x3x5xf64>, %s: tensor<5xf64>, %b: tensor<5xf64>,
    %weights: tensor<2x3x5xf64>) {
  %y = train.layer_norm %x scale %s bias %b epsilon 1.0e-5
      : (tensor<2x3x5xf64>, tensor<5xf64>, tensor<5xf64>) -> tensor<2x3x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x5xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x5xf64>) -> tensor<f64>
  %dx, %ds, %db = train.grad %loss wrt %x, %s, %b
      : tensor<f64>, tensor<2x3x5xf64>, tensor<5xf64>, tensor<5xf64>
  train.return %y, %dx, %ds, %db
      : tensor<2x3x5xf64>, tensor<2x3x5xf64>, tensor<5xf64>, tensor<5xf64>
}

// -----

train.step @layer_norm_without_scale(%x: tensor<5xf64>, %b: tensor<5xf64>,
    %weights: tensor<5xf64>) {
  %y = train.layer_norm %x bias %b epsilon 0.1 : (tensor<5xf64>, tensor<5xf64>) -> tensor<5xf64>
  %weighted = train.mul %y, %weights : tensor<5xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<5xf64>) -> tensor<f64>
  %dx, %db = train.grad %loss wrt %x, %b : tensor<f64>, tensor<5xf64>, tensor<5xf64>
  train.return %y, %dx, %db : tensor<5xf64>, tensor<5xf64>, tensor<5xf64>
}

// -----

train.step @rms_norm(%x: tensor<2x3x5xf64>, %s: tensor<5xf64>, %weights: tensor<2x3x5xf64>) {
  %y = train.rms_norm %x scale %s epsilon 1.0e-6
      : (tensor<2x3x5xf64>, tensor<5xf64>) -> tensor<2x3x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x5xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x5xf64>) -> tensor<f64>
  %dx, %ds = train.grad %loss wrt %x, %s : tensor<f64>, tensor<2x3x5xf64>, tensor<5xf64>
  train.return %y, %dx, %ds : tensor<2x3x5xf64>, tensor<2x3x5xf64>, tensor<5xf64>
}

// -----

train.step @rms_norm_without_scale(%x: tensor<2x1xf64>, %weights: tensor<2x1xf64>) {
  %y = train.rms_norm %x epsilon 0.5 : (tensor<2x1xf64>) -> tensor<2x1xf64>
  %weighted = train.mul %y, %weights : tensor<2x1xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x1xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x1xf64>
  train.return %y, %dx : tensor<2x1xf64>, tensor<2x1xf64>
}

// -----

train.step @dropout(%x: tensor<4x5xf64>, %key: tensor<i64>, %weights: tensor<4x5xf64>) {
  %y = train.dropout %x probability 0.3 key %key : (tensor<4x5xf64>, tensor<i64>) -> tensor<4x5xf64>
  %weighted = train.mul %y, %weights : tensor<4x5xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<4x5xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<4x5xf64>
  train.return %y, %dx : tensor<4x5xf64>, tensor<4x5xf64>
}

// -----

train.step @drop_everything(%x: tensor<4xf64>, %key: tensor<i64>, %weights: tensor<4xf64>) {
  %y = train.dropout %x probability 1 key %key : (tensor<4xf64>, tensor<i64>) -> tensor<4xf64>
  %weighted = train.mul %y, %weights : tensor<4xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<4xf64>
  train.return %y, %dx : tensor<4xf64>, tensor<4xf64>
}
