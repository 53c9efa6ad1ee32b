// Each gradient rule against finite differences, before and after decomposition.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -
// RUN: stepc-opt %s -split-input-file -autodiff -decompose -canonicalize | stepc-compare %s -

train.step @reshape(%x: tensor<2x6xf64>, %weights: tensor<3x4xf64>) {
  %y = train.reshape %x : (tensor<2x6xf64>) -> tensor<3x4xf64>
  %weighted = train.mul %y, %weights : tensor<3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x6xf64>
  train.return %y, %dx : tensor<3x4xf64>, tensor<2x6xf64>
}

// -----

train.step @broadcast(%x: tensor<3x1xf64>, %weights: tensor<2x3x4xf64>) {
  %y = train.broadcast %x : (tensor<3x1xf64>) -> tensor<2x3x4xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x4xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x4xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3x1xf64>
  train.return %y, %dx : tensor<2x3x4xf64>, tensor<3x1xf64>
}

// -----

train.step @transpose(%x: tensor<2x3x4xf64>, %weights: tensor<3x4x2xf64>) {
  %y = train.transpose %x [1, 2, 0] : (tensor<2x3x4xf64>) -> tensor<3x4x2xf64>
  %weighted = train.mul %y, %weights : tensor<3x4x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<3x4x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x4xf64>
  train.return %y, %dx : tensor<3x4x2xf64>, tensor<2x3x4xf64>
}

// -----

train.step @slice(%x: tensor<2x5xf64>, %weights: tensor<2x3xf64>) {
  %y = train.slice %x axis 1 start 1 : (tensor<2x5xf64>) -> tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x5xf64>
}

// -----

train.step @strided_slice(%x: tensor<2x8x2xf64>, %weights: tensor<2x3x2xf64>) {
  %y = train.slice %x axis 1 start 1 step 3 : (tensor<2x8x2xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x8x2xf64>
  train.return %y, %dx : tensor<2x3x2xf64>, tensor<2x8x2xf64>
}

// -----

train.step @empty_slice(%x: tensor<3xf64>, %weights: tensor<0xf64>) {
  %y = train.slice %x axis 0 start 3 : (tensor<3xf64>) -> tensor<0xf64>
  %weighted = train.mul %y, %weights : tensor<0xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<0xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<0xf64>, tensor<3xf64>
}

// -----

train.step @pad(%x: tensor<2x3xf64>, %p: tensor<f64>, %weights: tensor<2x9xf64>) {
  %y = train.pad %x with %p axis 1 start 2 step 2
      : (tensor<2x3xf64>, tensor<f64>) -> tensor<2x9xf64>
  %weighted = train.mul %y, %weights : tensor<2x9xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x9xf64>) -> tensor<f64>
  %dx, %dp = train.grad %loss wrt %x, %p : tensor<f64>, tensor<2x3xf64>, tensor<f64>
  train.return %y, %dx, %dp : tensor<2x9xf64>, tensor<2x3xf64>, tensor<f64>
}

// -----

train.step @pad_nothing(%x: tensor<0x2xf64>, %p: tensor<f64>, %weights: tensor<3x2xf64>) {
  %y = train.pad %x with %p axis 0 start 1 : (tensor<0x2xf64>, tensor<f64>) -> tensor<3x2xf64>
  %weighted = train.mul %y, %weights : tensor<3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<3x2xf64>) -> tensor<f64>
  %dx, %dp = train.grad %loss wrt %x, %p : tensor<f64>, tensor<0x2xf64>, tensor<f64>
  train.return %y, %dx, %dp : tensor<3x2xf64>, tensor<0x2xf64>, tensor<f64>
}

// -----

train.step @concat(%a: tensor<2x1xf64>, %b: tensor<2x0xf64>, %c: tensor<2x3xf64>,
    %weights: tensor<2x5xf64>) {
  %y = train.concat %a, %b, %c, %a axis 1
      : (tensor<2x1xf64>, tensor<2x0xf64>, tensor<2x3xf64>, tensor<2x1xf64>) -> tensor<2x5xf64>
  %weighted = train.mul %y, %weights : tensor<2x5xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x5xf64>) -> tensor<f64>
  %da, %db, %dc = train.grad %loss wrt %a, %b, %c
      : tensor<f64>, tensor<2x1xf64>, tensor<2x0xf64>, tensor<2x3xf64>
  train.return %y, %da, %db, %dc
      : tensor<2x5xf64>, tensor<2x1xf64>, tensor<2x0xf64>, tensor<2x3xf64>
}

// -----

train.step @split(%x: tensor<2x5xf64>, %weights: tensor<2x2xf64>) {
  %a, %unused, %c = train.split %x axis 1
      : (tensor<2x5xf64>) -> (tensor<2x2xf64>, tensor<2x1xf64>, tensor<2x2xf64>)
  %y = train.mul %a, %c : tensor<2x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x2xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x5xf64>
  train.return %y, %dx : tensor<2x2xf64>, tensor<2x5xf64>
}

// -----

train.step @reverse(%x: tensor<2x3x2xf64>, %weights: tensor<2x3x2xf64>) {
  %y = train.reverse %x axis 1 : (tensor<2x3x2xf64>) -> tensor<2x3x2xf64>
  %weighted = train.mul %y, %weights : tensor<2x3x2xf64>
  %loss = train.reduce_sum %weighted [0, 1, 2] : (tensor<2x3x2xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3x2xf64>
  train.return %y, %dx : tensor<2x3x2xf64>, tensor<2x3x2xf64>
}

// -----

train.step @batched(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %y = train.batched %x axis 0 : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}

// -----

train.step @stop_gradient(%x: tensor<3xf64>, %weights: tensor<3xf64>) {
  %fixed = train.stop_gradient %x : tensor<3xf64>
  %y = train.mul %x, %fixed : tensor<3xf64>
  %weighted = train.mul %y, %weights : tensor<3xf64>
  %loss = train.reduce_sum %weighted [0] : (tensor<3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<3xf64>
  train.return %y, %dx : tensor<3xf64>, tensor<3xf64>
}

// -----

train.mesh stage = 2
train.step @stages(%x: tensor<2x3xf64>, %weights: tensor<2x3xf64>) {
  %marked = train.next_stage %x : tensor<2x3xf64>
  %y = train.stage_boundary %marked from 0 to 1 : tensor<2x3xf64>
  %weighted = train.mul %y, %weights : tensor<2x3xf64>
  %loss = train.reduce_sum %weighted [0, 1] : (tensor<2x3xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<2x3xf64>
  train.return %y, %dx : tensor<2x3xf64>, tensor<2x3xf64>
}
