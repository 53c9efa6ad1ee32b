// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @gather_rank(%x: tensor<2x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{indices 'tensor<2xi64>' must have the rank of}}
  %y = train.gather %x[%i] axis 0 : (tensor<2x3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @gather_broadcast(%x: tensor<2x3xf32>, %i: tensor<2x2xi64>) {
  // expected-error @+1 {{along the other axes}}
  %y = train.gather %x[%i] axis 0 : (tensor<2x3xf32>, tensor<2x2xi64>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @gather_result(%x: tensor<2x3xf32>, %i: tensor<5x1xi64>) {
  // expected-error @+1 {{result must be 'tensor<5x3xf32>'}}
  %y = train.gather %x[%i] axis 0 : (tensor<2x3xf32>, tensor<5x1xi64>) -> tensor<5x1xf32>
  train.return
}

// -----

train.step @gather_from_nothing(%x: tensor<0xf32>, %i: tensor<1xi64>) {
  // expected-error @+1 {{has no element for any index to pick in 'tensor<0xf32>'}}
  %y = train.gather %x[%i] axis 0 : (tensor<0xf32>, tensor<1xi64>) -> tensor<1xf32>
  train.return
}

// -----

train.step @scatter_rank(%x: tensor<4x2xf32>, %i: tensor<1x1xi64>, %u: tensor<2xf32>) {
  // expected-error @+1 {{updates 'tensor<2xf32>' must have the rank of}}
  %y = train.scatter set %x[%i], %u axis 0
      : (tensor<4x2xf32>, tensor<1x1xi64>, tensor<2xf32>) -> tensor<4x2xf32>
  train.return
}

// -----

train.step @scatter_updates(%x: tensor<4x2xf32>, %i: tensor<1x1xi64>, %u: tensor<1x3xf32>) {
  // expected-error @+1 {{updates must be 'tensor<1x2xf32>'}}
  %y = train.scatter set %x[%i], %u axis 0
      : (tensor<4x2xf32>, tensor<1x1xi64>, tensor<1x3xf32>) -> tensor<4x2xf32>
  train.return
}

// -----

train.step @scatter_indices(%x: tensor<4xf32>, %i: tensor<3xi64>, %u: tensor<2xf32>) {
  // expected-error @+1 {{does not broadcast to [2]}}
  %y = train.scatter add %x[%i], %u axis 0
      : (tensor<4xf32>, tensor<3xi64>, tensor<2xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @scatter_booleans(%x: tensor<4xi1>, %i: tensor<4xi64>) {
  // expected-error @+1 {{cannot add booleans}}
  %y = train.scatter add %x[%i], %x axis 0
      : (tensor<4xi1>, tensor<4xi64>, tensor<4xi1>) -> tensor<4xi1>
  train.return
}

// -----

train.step @table_rank(%x: tensor<4xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{table must have rank 2}}
  %y = train.embedding %x[%i] : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  train.return
}

// -----

train.step @padding_index(%x: tensor<4x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{padding_index 4 is not one of 4 rows}}
  %y = train.embedding %x[%i] padding_index 4 : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @embedding_result(%x: tensor<4x3xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{result must be 'tensor<2x3xf32>'}}
  %y = train.embedding %x[%i] : (tensor<4x3xf32>, tensor<2xi64>) -> tensor<3x2xf32>
  train.return
}

// -----

train.step @logits_rank(%x: tensor<f32>, %i: tensor<i64>) {
  // expected-error @+1 {{logits must have at least rank 1}}
  %y = train.cross_entropy %x, %i : (tensor<f32>, tensor<i64>) -> tensor<f32>
  train.return
}

// -----

train.step @labels(%x: tensor<2x3xf32>, %i: tensor<3xi64>) {
  // expected-error @+1 {{labels must be 'tensor<2xi64>'}}
  %y = train.cross_entropy %x, %i : (tensor<2x3xf32>, tensor<3xi64>) -> tensor<2xf32>
  train.return
}

// -----

train.step @no_classes(%x: tensor<2x0xf32>, %i: tensor<2xi64>) {
  // expected-error @+1 {{has no element for any label}}
  %y = train.cross_entropy %x, %i : (tensor<2x0xf32>, tensor<2xi64>) -> tensor<2xf32>
  train.return
}
