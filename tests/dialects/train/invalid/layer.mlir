// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @vector(%a: tensor<3xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{lhs must have at least rank 2}}
  %y = train.matmul %a, %b : (tensor<3xf32>, tensor<3x2xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @depth(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot multiply 'tensor<2x3xf32>' by 'tensor<2x3xf32>'}}
  %y = train.matmul %a, %a : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @batches(%a: tensor<2x1x1xf32>, %b: tensor<3x1x1xf32>) {
  // expected-error @+1 {{cannot multiply}}
  %y = train.matmul %a, %b : (tensor<2x1x1xf32>, tensor<3x1x1xf32>) -> tensor<3x1x1xf32>
  train.return
}

// -----

train.step @addend(%a: tensor<2x2xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{addend 'tensor<3xf32>' does not broadcast to [2, 2]}}
  %y = train.matmul %a, %a plus %c
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<3xf32>) -> tensor<2x2xf32>
  train.return
}

// -----

train.step @product(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{result must be 'tensor<2x2xf32>'}}
  %y = train.matmul %a, %a : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @weight(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) {
  // expected-error @+1 {{weight must be 'tensor<3x3xf32>'}}
  %y = train.linear %x, %w : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @bias(%x: tensor<3xf32>, %w: tensor<4x3xf32>) {
  // expected-error @+1 {{bias must be 'tensor<4xf32>'}}
  %y = train.linear %x, %w, %x : (tensor<3xf32>, tensor<4x3xf32>, tensor<3xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @norm_rank(%x: tensor<f32>) {
  // expected-error @+1 {{input must have at least rank 1}}
  %y = train.rms_norm %x epsilon 0 : (tensor<f32>) -> tensor<f32>
  train.return
}

// -----

train.step @scale(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{scale must be 'tensor<3xf32>'}}
  %y = train.layer_norm %x scale %x epsilon 0
      : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @epsilon(%x: tensor<3xf32>) {
  // expected-error @+1 {{epsilon must be finite and at least 0, not -1}}
  %y = train.layer_norm %x epsilon -1 : (tensor<3xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @dropout(%x: tensor<3xf32>, %key: tensor<i64>) {
  // expected-error @+1 {{is not in [0, 1]}}
  %y = train.dropout %x probability 1.5 key %key : (tensor<3xf32>, tensor<i64>) -> tensor<3xf32>
  train.return
}

// -----

train.step @query_rank(%q: tensor<4xf32>, %k: tensor<3x4xf32>) {
  // expected-error @+1 {{query must have at least rank 2}}
  %y = train.attention %q, %k, %k scale 1
      : (tensor<4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @key(%q: tensor<2x4xf32>, %k: tensor<3x5xf32>) {
  // expected-error @+1 {{key must be 'tensor<3x4xf32>'}}
  %y = train.attention %q, %k, %k scale 1
      : (tensor<2x4xf32>, tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<2x5xf32>
  train.return
}

// -----

train.step @value(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>) {
  // expected-error @+1 {{value must be 'tensor<3x4xf32>'}}
  %y = train.attention %q, %k, %q scale 1
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  train.return
}

// -----

train.step @mask_shape(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>) {
  // expected-error @+1 {{does not broadcast to [2, 3]}}
  %y = train.attention %q, %k, %k scale 1 mask %q
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  train.return
}

// -----

train.step @mask_elements(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %m: tensor<3xi32>) {
  // expected-error @+1 {{mixes the element types}}
  %y = train.attention %q, %k, %k scale 1 mask %m
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<3xi32>) -> tensor<2x4xf32>
  train.return
}

// -----

train.step @attention_dropout(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>, %key: tensor<i64>) {
  // expected-error @+1 {{is not in [0, 1]}}
  %y = train.attention %q, %k, %k scale 1 dropout -0.5 key %key
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>, tensor<i64>) -> tensor<2x4xf32>
  train.return
}

// -----

train.step @huge_scores(%q: tensor<2097152x1xf32>, %k: tensor<2097152x1xf32>) {
  // expected-error @+1 {{exceed 2^40 elements}}
  %y = train.attention %q, %k, %k scale 1
      : (tensor<2097152x1xf32>, tensor<2097152x1xf32>, tensor<2097152x1xf32>)
          -> tensor<2097152x1xf32>
  train.return
}

// -----

train.step @attention_result(%q: tensor<2x4xf32>, %k: tensor<3x4xf32>) {
  // expected-error @+1 {{result must be 'tensor<2x4xf32>'}}
  %y = train.attention %q, %k, %k scale 1
      : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  train.return
}

// -----

train.step @score_gradient(%x: tensor<2x4xf32>) {
  // expected-error @+1 {{scores' gradient must be 'tensor<2x2xf32>'}}
  %q, %k, %v, %s = train.attention_grad %x, %x, %x scale 1 output %x, %x
      : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>)
          -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>)
  train.return
}
