// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @axis(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2}}
  %y = train.reduce_sum %x [2] : (tensor<2x3xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @falling(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{axes [1, 0] must rise}}
  %y = train.reduce_max %x [1, 0] : (tensor<2x3xf32>) -> tensor<f32>
  train.return
}

// -----

train.step @dropped(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{result must be 'tensor<2xf32>'}}
  %y = train.reduce_mean %x [1] : (tensor<2x3xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @kept(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{result must be 'tensor<2x1xf32>'}}
  %y = train.reduce_prod %x [1] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @cumsum(%x: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %y = train.cumsum %x axis 1 : tensor<2xf32>
  train.return
}

// -----

train.step @softmax(%x: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %y = train.softmax %x axis 1 : tensor<2xf32>
  train.return
}

// -----

train.step @log_softmax(%x: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %y = train.log_softmax %x axis 1 : tensor<2xf32>
  train.return
}

// -----

train.step @topk_count(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot take 3 of 2 elements}}
  %y, %i = train.topk %x axis 0 : (tensor<2xf32>) -> (tensor<3xf32>, tensor<3xi64>)
  train.return
}

// -----

train.step @topk_rank(%x: tensor<2xf32>) {
  // expected-error @+1 {{values must have at least rank 1}}
  %y, %i = train.topk %x axis 0 : (tensor<2xf32>) -> (tensor<f32>, tensor<i64>)
  train.return
}

// -----

train.step @topk_indices(%x: tensor<4xf32>) {
  // expected-error @+1 {{indices must be 'tensor<2xi64>'}}
  %y, %i = train.topk %x axis 0 : (tensor<4xf32>) -> (tensor<2xf32>, tensor<3xi64>)
  train.return
}
