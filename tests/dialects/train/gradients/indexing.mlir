// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @gather(%x: tensor<2x4x3xf64>, %i: tensor<2x5x3xi64>, %weights: tensor<2x5x3xf64>) {
  %y = train.gather %x[%i] axis 1 : (tensor<2x4x3xf64>, tensor<2x5x3xi64>) -> tensor<2x5x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x5x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x5x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x4x3xf64>
  train.return %y, %dx : tensor<2x5x3xf64>, tensor<2x4x3xf64>
}

// -----

train.step @gather_with_broadcasts(%x: tensor<1x4x3xf64>, %i: tensor<2x5x1xi32>,
    %weights: tensor<2x5x3xf64>) {
  %y = train.gather %x[%i] axis 1 : (tensor<1x4x3xf64>, tensor<2x5x1xi32>) -> tensor<2x5x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x5x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x5x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<1x4x3xf64>
  train.return %y, %dx : tensor<2x5x3xf64>, tensor<1x4x3xf64>
}

// -----

train.step @gather_nothing(%x: tensor<0x3xf64>, %i: tensor<0x1xi64>, %weights: tensor<0x3xf64>) {
  %y = train.gather %x[%i] axis 0 : (tensor<0x3xf64>, tensor<0x1xi64>) -> tensor<0x3xf64>
  %weighted = train.mul %y, %weights : tensor<0x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<0x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<0x3xf64>
  train.return %y, %dx : tensor<0x3xf64>, tensor<0x3xf64>
}

// -----

train.step @scatter_add(%x: tensor<3x2xf64>, %i: tensor<5x1xi64>, %u: tensor<5x2xf64>,
    %weights: tensor<3x2xf64>) {
  %y = train.scatter add %x[%i], %u axis 0
      : (tensor<3x2xf64>, tensor<5x1xi64>, tensor<5x2xf64>) -> tensor<3x2xf64>
  %weighted = train.mul %y, %weights : tensor<3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x2xf64>) -> tensor<f64>
  %dx, %du = train.grad %loss wrt %x, %u : tensor<f64>, tensor<3x2xf64>, tensor<5x2xf64>
  train.return %y, %dx, %du : tensor<3x2xf64>, tensor<3x2xf64>, tensor<5x2xf64>
}

// -----

train.step @scatter_add_to_one_index(%x: tensor<3x2xf64>, %i: tensor<1x2xi64>, %u: tensor<5x2xf64>,
    %weights: tensor<3x2xf64>) {
  %y = train.scatter add %x[%i], %u axis 0
      : (tensor<3x2xf64>, tensor<1x2xi64>, tensor<5x2xf64>) -> tensor<3x2xf64>
  %weighted = train.mul %y, %weights : tensor<3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x2xf64>) -> tensor<f64>
  %dx, %du = train.grad %loss wrt %x, %u : tensor<f64>, tensor<3x2xf64>, tensor<5x2xf64>
  train.return %y, %dx, %du : tensor<3x2xf64>, tensor<3x2xf64>, tensor<5x2xf64>
}

// -----

train.step @scatter_set(%x: tensor<2x4xf64>, %u: tensor<2x2xf64>, %weights: tensor<2x4xf64>) {
  %i = train.constant dense<[[3, 0], [1, 2]]> : tensor<2x2xi64>
  %y = train.scatter set %x[%i], %u axis 1
      : (tensor<2x4xf64>, tensor<2x2xi64>, tensor<2x2xf64>) -> tensor<2x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x4xf64>) -> tensor<f64>
  %dx, %du = train.grad %loss wrt %x, %u : tensor<f64>, tensor<2x4xf64>, tensor<2x2xf64>
  train.return %y, %dx, %du : tensor<2x4xf64>, tensor<2x4xf64>, tensor<2x2xf64>
}

// -----

train.step @embedding(%table: tensor<4x3xf64>, %tokens: tensor<2x5xi64>,
    %weights: tensor<2x5x3xf64>) {
  %y = train.embedding %table[%tokens] : (tensor<4x3xf64>, tensor<2x5xi64>) -> tensor<2x5x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x5x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x5x3xf64>) -> tensor<f64>
  %dtable = train.grad %loss wrt %table : tensor<f64>, tensor<4x3xf64>
  train.return %y, %dtable : tensor<2x5x3xf64>, tensor<4x3xf64>
}

// -----

train.step @embedding_with_padding(%table: tensor<3x2xf64>, %weights: tensor<4x2xf64>) {
  %tokens = train.constant dense<[1, 0, 1, 2]> : tensor<4xi32>
  %y = train.embedding %table[%tokens] padding_index 1
      : (tensor<3x2xf64>, tensor<4xi32>) -> tensor<4x2xf64>
  %weighted = train.mul %y, %weights : tensor<4x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<4x2xf64>) -> tensor<f64>
  %dtable = train.grad %loss wrt %table : tensor<f64>, tensor<3x2xf64>
  train.return %y, %dtable : tensor<4x2xf64>, tensor<3x2xf64>
}

// -----

train.step @one_token(%table: tensor<4x3xf64>, %token: tensor<i64>, %weights: tensor<3xf64>) {
  %y = train.embedding %table[%token] : (tensor<4x3xf64>, tensor<i64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dtable = train.grad %loss wrt %table : tensor<f64>, tensor<4x3xf64>
  train.return %y, %dtable : tensor<3xf64>, tensor<4x3xf64>
}

// -----

train.step @cross_entropy(%logits: tensor<2x3x5xf64>, %labels: tensor<2x3xi64>,
    %weights: tensor<2x3xf64>) {
  %y = train.cross_entropy %logits, %labels
      : (tensor<2x3x5xf64>, tensor<2x3xi64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dlogits = train.grad %loss wrt %logits : tensor<f64>, tensor<2x3x5xf64>
  train.return %y, %dlogits : tensor<2x3xf64>, tensor<2x3x5xf64>
}

// -----

train.step @one_row(%logits: tensor<5xf64>, %label: tensor<i8>, %weights: tensor<f64>) {
  %y = train.cross_entropy %logits, %label : (tensor<5xf64>, tensor<i8>) -> tensor<f64>
  %weighted = train.mul %y, %weights : tensor<f64>
  %loss = train.reduce_sum %weighted [] : (tensor<f64>) -> tensor<f64>
  %dlogits = train.grad %loss wrt %logits : tensor<f64>, tensor<5xf64>
  train.return %y, %dlogits : tensor<f64>, tensor<5xf64>
}

// -----

train.step @ignored_and_clamped_labels(%logits: tensor<4x3xf64>, %weights: tensor<4xf64>) {
  %labels = train.constant dense<[1, -100, 7, -1]> : tensor<4xi32>
  %y = train.cross_entropy %logits, %labels ignore_index -100
      : (tensor<4x3xf64>, tensor<4xi32>) -> tensor<4xf64>
  %weighted = train.mul %y, %weights : tensor<4xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<4xf64>) -> tensor<f64>
  %dlogits = train.grad %loss wrt %logits : tensor<f64>, tensor<4x3xf64>
  train.return %y, %dlogits : tensor<4xf64>, tensor<4x3xf64>
}

// -----

train.step @ignored_row_of_nan(%x: tensor<2x3xf64>, %weights: tensor<2xf64>) {
  %nan = train.constant dense<[[0.0], [0x7FF8000000000000]]> : tensor<2x1xf64>
  %logits = train.add %x, %nan : (tensor<2x3xf64>, tensor<2x1xf64>) -> tensor<2x3xf64>
  %labels = train.constant dense<[1, -100]> : tensor<2xi64>
  %y = train.cross_entropy %logits, %labels ignore_index -100
      : (tensor<2x3xf64>, tensor<2xi64>) -> tensor<2xf64>
  %weighted = train.mul %y, %weights : tensor<2xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2xf64>, tensor<2x3xf64>
}

// -----

train.step @no_rows(%logits: tensor<0x3xf64>, %labels: tensor<0xi64>, %weights: tensor<0xf64>) {
  %y = train.cross_entropy %logits, %labels : (tensor<0x3xf64>, tensor<0xi64>) -> tensor<0xf64>
  %weighted = train.mul %y, %weights : tensor<0xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<0xf64>) -> tensor<f64>
  %dlogits = train.grad %loss wrt %logits : tensor<f64>, tensor<0x3xf64>
  train.return %y, %dlogits : tensor<0xf64>, tensor<0x3xf64>
}
