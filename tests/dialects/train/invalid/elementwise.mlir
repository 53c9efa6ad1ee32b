// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @mixed(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16'}}
  %y = train.add %a, %b : (tensor<2xf32>, tensor<2xf16>) -> tensor<2xf32>
  train.return
}

// -----

train.step @no_broadcast(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<3xf32>' against [2]}}
  %y = train.mul %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @wrong_result(%a: tensor<2x1xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{result must be 'tensor<2x3xf32>', not 'tensor<2x1xf32>'}}
  %y = train.mul %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x1xf32>
  train.return
}

// -----

train.step @integer_exp(%a: tensor<2xi32>) {
  // expected-error @+1 {{must be a tensor of floats}}
  %y = train.exp %a : tensor<2xi32>
  train.return
}

// -----

train.step @compare_mixed(%a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{mixes the element types}}
  %y = train.compare lt %a, %b : (tensor<2xf32>, tensor<2xi32>) -> tensor<2xi1>
  train.return
}

// -----

train.step @select_mixed(%c: tensor<2xi1>, %a: tensor<2xf32>, %b: tensor<2xi32>) {
  // expected-error @+1 {{mixes the element types}}
  %y = train.select %c, %a, %b : (tensor<2xi1>, tensor<2xf32>, tensor<2xi32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @cast_reshapes(%a: tensor<2xf32>) {
  // expected-error @+1 {{result must be 'tensor<2xi32>'}}
  %y = train.cast %a : (tensor<2xf32>) -> tensor<3xi32>
  train.return
}

// -----

train.step @threefry(%a: tensor<2xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast}}
  %y = train.threefry %a, %b : (tensor<2xi64>, tensor<3xi64>) -> tensor<3xi64>
  train.return
}

// -----

train.step @scalar_outside_kernel() {
  // expected-error @+1 {{works on tensors outside a kernel, not on 'f32'}}
  %y = train.constant 1.0 : f32
  train.return
}

// -----

train.step @sparse_constant() {
  // expected-error @+1 {{must hold dense elements or a number}}
  %y = train.constant sparse<[[0]], [1.0]> : tensor<2xf32>
  train.return
}

// -----

train.step @short_signature(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected the types of 2 operands and 1 result}}
  %y = train.add %x, %x : (tensor<2xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @too_large() {
  // expected-error @+1 {{at most 16 dimensions and 2^40 elements}}
  %y = train.iota : tensor<1099511627777xi64>
  train.return
}
