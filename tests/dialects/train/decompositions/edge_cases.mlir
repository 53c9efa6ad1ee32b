// Each decomposition against its op's reference semantics.
// RUN: stepc-opt %s -split-input-file -decompose | stepc-compare %s -

train.step @large_logits(%x: tensor<2x5xf32>, %labels: tensor<2xi64>) {
  %offset = train.constant dense<1.0e4> : tensor<f32>
  %large = train.add %x, %offset : (tensor<2x5xf32>, tensor<f32>) -> tensor<2x5xf32>
  %a = train.softmax %large axis 1 : tensor<2x5xf32>
  %b = train.log_softmax %large axis 1 : tensor<2x5xf32>
  %c = train.cross_entropy %large, %labels : (tensor<2x5xf32>, tensor<2xi64>) -> tensor<2xf32>
  train.return %a, %b, %c : tensor<2x5xf32>, tensor<2x5xf32>, tensor<2xf32>
}

// -----

train.step @saturated_gates() {
  %x = train.constant dense<[-1.0e3, 0.0, 1.0e3]> : tensor<3xf32>
  %a = train.sigmoid %x : tensor<3xf32>
  %b = train.silu %x : tensor<3xf32>
  %c = train.gelu tanh %x : tensor<3xf32>
  train.return %a, %b, %c : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

// -----

train.step @integer_matmul(%a: tensor<2x2x3xi8>, %b: tensor<3x4xi8>, %c: tensor<4xi8>) {
  %y = train.matmul %a, %b plus %c
      : (tensor<2x2x3xi8>, tensor<3x4xi8>, tensor<4xi8>) -> tensor<2x2x4xi8>
  train.return %y : tensor<2x2x4xi8>
}

// -----

train.step @negative_base_and_larger_exponent(%x: tensor<3xf32>) {
  %three = train.constant dense<3.0> : tensor<2x3xf32>
  %y = train.pow %x, %three : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  train.return %y : tensor<2x3xf32>
}

// -----

train.step @cumsum_in_three_levels(%x: tensor<2x1100x2xi32>) {
  %y = train.cumsum %x axis 1 : tensor<2x1100x2xi32>
  train.return %y : tensor<2x1100x2xi32>
}

// -----

train.step @empty_cumsum(%x: tensor<2x0xf32>) {
  %y = train.cumsum %x axis 1 : tensor<2x0xf32>
  train.return %y : tensor<2x0xf32>
}

// -----

train.step @infinity_late_in_cumsum() {
  %x = train.constant dense<[1.0, 2.0, 0x7F800000]> : tensor<3xf32>
  %y = train.cumsum %x axis 0 : tensor<3xf32>
  train.return %y : tensor<3xf32>
}

// -----

// The elements are -∞, 1, NaN, 1, ∞, -∞, NaN, 0, -0 and 2.
train.step @topk_in_rounds() {
  %x = train.constant dense<[0xFC00, 1.0, 0x7E00, 1.0, 0x7C00, 0xFC00, 0x7E00, 0.0, -0.0, 2.0]>
      : tensor<10xf16>
  %a, %largest = train.topk %x axis 0 : (tensor<10xf16>) -> (tensor<8xf16>, tensor<8xi64>)
  %b, %smallest = train.topk %x axis 0 smallest : (tensor<10xf16>) -> (tensor<8xf16>, tensor<8xi64>)
  train.return %largest, %smallest : tensor<8xi64>, tensor<8xi64>
}

// -----

// The elements are -∞, 1, NaN, 1, ∞, -∞, NaN, 0, -0 and 2.
train.step @topk_by_rank() {
  %x = train.constant dense<[0xFC00, 1.0, 0x7E00, 1.0, 0x7C00, 0xFC00, 0x7E00, 0.0, -0.0, 2.0]>
      : tensor<10xf16>
  %a, %largest = train.topk %x axis 0 : (tensor<10xf16>) -> (tensor<10xf16>, tensor<10xi64>)
  %b, %smallest = train.topk %x axis 0 smallest
      : (tensor<10xf16>) -> (tensor<10xf16>, tensor<10xi64>)
  train.return %largest, %smallest : tensor<10xi64>, tensor<10xi64>
}

// -----

train.step @topk_down_to_nan() {
  %x = train.constant dense<[0x7E00, 0x7C00, 0xFC00, 0x7E00]> : tensor<4xf16>
  %a, %largest = train.topk %x axis 0 : (tensor<4xf16>) -> (tensor<4xf16>, tensor<4xi64>)
  %b, %smallest = train.topk %x axis 0 smallest : (tensor<4xf16>) -> (tensor<4xf16>, tensor<4xi64>)
  train.return %largest, %smallest : tensor<4xi64>, tensor<4xi64>
}

// -----

train.step @topk_of_integers(%x: tensor<20x3xi64>) {
  %a, %i = train.topk %x axis 0 : (tensor<20x3xi64>) -> (tensor<7x3xi64>, tensor<7x3xi64>)
  %b, %j = train.topk %x axis 0 smallest
      : (tensor<20x3xi64>) -> (tensor<15x3xi64>, tensor<15x3xi64>)
  train.return %a, %i, %b, %j : tensor<7x3xi64>, tensor<7x3xi64>, tensor<15x3xi64>, tensor<15x3xi64>
}

// -----

train.step @topk_of_none(%x: tensor<2x3xf32>) {
  %y, %i = train.topk %x axis 1 : (tensor<2x3xf32>) -> (tensor<2x0xf32>, tensor<2x0xi64>)
  train.return %y, %i : tensor<2x0xf32>, tensor<2x0xi64>
}

// -----

train.step @pad_booleans(%x: tensor<2x2xi1>, %p: tensor<i1>) {
  %y = train.pad %x with %p axis 0 start 0 step 3 : (tensor<2x2xi1>, tensor<i1>) -> tensor<4x2xi1>
  train.return %y : tensor<4x2xi1>
}

// -----

train.step @reverse_nothing(%x: tensor<0x2xi16>) {
  %y = train.reverse %x axis 0 : (tensor<0x2xi16>) -> tensor<0x2xi16>
  train.return %y : tensor<0x2xi16>
}
