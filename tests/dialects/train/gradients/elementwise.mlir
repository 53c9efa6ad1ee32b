// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @add(%a: tensor<2x1x3xf64>, %b: tensor<4x1xf64>, %weights: tensor<2x4x3xf64>) {
  %y = train.add %a, %b : (tensor<2x1x3xf64>, tensor<4x1xf64>) -> tensor<2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x4x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x1x3xf64>, tensor<4x1xf64>
  train.return %y, %da, %db : tensor<2x4x3xf64>, tensor<2x1x3xf64>, tensor<4x1xf64>
}

// -----

train.step @sub(%a: tensor<2x1x3xf64>, %b: tensor<4x1xf64>, %weights: tensor<2x4x3xf64>) {
  %y = train.sub %a, %b : (tensor<2x1x3xf64>, tensor<4x1xf64>) -> tensor<2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x4x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x1x3xf64>, tensor<4x1xf64>
  train.return %y, %da, %db : tensor<2x4x3xf64>, tensor<2x1x3xf64>, tensor<4x1xf64>
}

// -----

train.step @mul(%a: tensor<2x1x3xf64>, %b: tensor<4x1xf64>, %weights: tensor<2x4x3xf64>) {
  %y = train.mul %a, %b : (tensor<2x1x3xf64>, tensor<4x1xf64>) -> tensor<2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x4x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x1x3xf64>, tensor<4x1xf64>
  train.return %y, %da, %db : tensor<2x4x3xf64>, tensor<2x1x3xf64>, tensor<4x1xf64>
}

// -----

train.step @max(%a: tensor<2x1x3xf64>, %b: tensor<4x1xf64>, %weights: tensor<2x4x3xf64>) {
  %y = train.max %a, %b : (tensor<2x1x3xf64>, tensor<4x1xf64>) -> tensor<2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x4x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x1x3xf64>, tensor<4x1xf64>
  train.return %y, %da, %db : tensor<2x4x3xf64>, tensor<2x1x3xf64>, tensor<4x1xf64>
}

// -----

train.step @min(%a: tensor<2x1x3xf64>, %b: tensor<4x1xf64>, %weights: tensor<2x4x3xf64>) {
  %y = train.min %a, %b : (tensor<2x1x3xf64>, tensor<4x1xf64>) -> tensor<2x4x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x4x3xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x4x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<2x1x3xf64>, tensor<4x1xf64>
  train.return %y, %da, %db : tensor<2x4x3xf64>, tensor<2x1x3xf64>, tensor<4x1xf64>
}

// -----

train.step @div(%a: tensor<2x3xf64>, %x: tensor<3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %y = train.div %a, %positive : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %da, %dx = train.grad %loss wrt %a, %x : tensor<f64>, tensor<2x3xf64>, tensor<3xf64>
  train.return %y, %da, %dx : tensor<2x3xf64>, tensor<2x3xf64>, tensor<3xf64>
}

// -----

train.step @rem(%a: tensor<2x3xf64>, %x: tensor<3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %y = train.rem %a, %positive : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %da, %dx = train.grad %loss wrt %a, %x : tensor<f64>, tensor<2x3xf64>, tensor<3xf64>
  train.return %y, %da, %dx : tensor<2x3xf64>, tensor<2x3xf64>, tensor<3xf64>
}

// -----

train.step @tie(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %zero = train.constant dense<0.0> : tensor<f64>
  %tie = train.mul %x, %zero : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %same = train.add %x, %tie : tensor<3xf64>
  %larger = train.max %x, %same : tensor<3xf64>
  %y = train.min %larger, %x : tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow(%x: tensor<2x3xf64>, %b: tensor<3xf64>, %weights: tensor<2x3xf64>) {
  %positive = train.exp %x : tensor<2x3xf64>
  %y = train.pow %positive, %b : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx, %db = train.grad %loss wrt %x, %b : tensor<f64>, tensor<2x3xf64>, tensor<3xf64>
  train.return %y, %dx, %db : tensor<2x3xf64>, tensor<2x3xf64>, tensor<3xf64>
}

// -----

train.step @pow_at_zero(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %fixed = train.stop_gradient %x : tensor<3xf64>
  %zeros = train.sub %x, %fixed : tensor<3xf64>
  %exponents = train.constant dense<[0.0, 1.0, 2.0]> : tensor<3xf64>
  %y = train.pow %zeros, %exponents : tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_0(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<0.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_1(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<1.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_2(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<2.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_3(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<3.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_4(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<4.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_half(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<0.5> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_minus_half(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<-0.5> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_minus_1(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<-1.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @pow_minus_2(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %positive = train.exp %x : tensor<3xf64>
  %exponent = train.constant dense<-2.0> : tensor<f64>
  %y = train.pow %positive, %exponent : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @select(%c: tensor<2x1xi1>, %a: tensor<3xf64>, %b: tensor<f64>,
    %weights: tensor<2x3xf64>) {
  %y = train.select %c, %a, %b : (tensor<2x1xi1>, tensor<3xf64>, tensor<f64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<3xf64>, tensor<f64>
  train.return %y, %da, %db : tensor<2x3xf64>, tensor<3xf64>, tensor<f64>
}

// -----

train.step @cast(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %same = train.cast %x : (tensor<3xf64>) -> tensor<3xf64>
  %whole = train.cast %x : (tensor<3xf64>) -> tensor<3xi32>
  %steps = train.cast %whole : (tensor<3xi32>) -> tensor<3xf64>
  %y = train.mul %same, %steps : tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @rank_0(%a: tensor<f64>, %b: tensor<f64>, %weights: tensor<f64>) {
  %y = train.mul %a, %b : tensor<f64>
  %weighted = train.mul %y, %weights : tensor<f64>
  %loss = train.reduce_sum %weighted [] : (tensor<f64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<f64>, tensor<f64>
  train.return %y, %da, %db : tensor<f64>, tensor<f64>, tensor<f64>
}

// -----

train.step @empty(%a: tensor<0x3xf64>, %b: tensor<1x3xf64>, %weights: tensor<0x3xf64>) {
  %y = train.mul %a, %b : (tensor<0x3xf64>, tensor<1x3xf64>) -> tensor<0x3xf64>
  %weighted = train.mul %y, %weights : tensor<0x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<0x3xf64>) -> tensor<f64>
  %da, %db = train.grad %loss wrt %a, %b : tensor<f64>, tensor<0x3xf64>, tensor<1x3xf64>
  train.return %y, %da, %db : tensor<0x3xf64>, tensor<0x3xf64>, tensor<1x3xf64>
}
