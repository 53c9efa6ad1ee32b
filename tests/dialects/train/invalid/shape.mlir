// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.step @reshape_count(%x: tensor<6xf32>) {
  // expected-error @+1 {{cannot turn 6 elements into 5}}
  %y = train.reshape %x : (tensor<6xf32>) -> tensor<5xf32>
  train.return
}

// -----

train.step @reshape_elements(%x: tensor<6xf32>) {
  // expected-error @+1 {{mixes the element types}}
  %y = train.reshape %x : (tensor<6xf32>) -> tensor<6xi32>
  train.return
}

// -----

train.step @broadcast(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{input 'tensor<2x3xf32>' does not broadcast to [3]}}
  %y = train.broadcast %x : (tensor<2x3xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @permutation(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{[1, 1] is not a permutation of 2 axes}}
  %y = train.transpose %x [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  train.return
}

// -----

train.step @transposed(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{result must be 'tensor<3x2xf32>'}}
  %y = train.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  train.return
}

// -----

train.step @slice_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis -1 is out of range for rank 1}}
  %y = train.slice %x axis -1 start 0 : (tensor<4xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @slice_rank(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{result must have at least rank 2}}
  %y = train.slice %x axis 1 start 0 : (tensor<4x4xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @slice_other_axis(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{result must be 'tensor<4x2xf32>'}}
  %y = train.slice %x axis 1 start 0 : (tensor<4x4xf32>) -> tensor<3x2xf32>
  train.return
}

// -----

train.step @slice_step(%x: tensor<4xf32>) {
  // expected-error @+1 {{step must be at least 1, not 0}}
  %y = train.slice %x axis 0 start 0 step 0 : (tensor<4xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @slice_end(%x: tensor<4xf32>) {
  // expected-error @+1 {{2 positions from 2 on, 2 apart, do not fit an extent of 4}}
  %y = train.slice %x axis 0 start 2 step 2 : (tensor<4xf32>) -> tensor<2xf32>
  train.return
}

// -----

train.step @slice_overflow(%x: tensor<4xf32>) {
  // expected-error @+1 {{do not fit an extent of 4}}
  %y = train.slice %x axis 0 start 1 step 9223372036854775807 : (tensor<4xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @padding(%x: tensor<4xf32>, %p: tensor<1xf32>) {
  // expected-error @+1 {{padding must be 'tensor<f32>'}}
  %y = train.pad %x with %p axis 0 start 0 : (tensor<4xf32>, tensor<1xf32>) -> tensor<5xf32>
  train.return
}

// -----

train.step @pad_start(%x: tensor<4xf32>, %p: tensor<f32>) {
  // expected-error @+1 {{4 positions from -1 on}}
  %y = train.pad %x with %p axis 0 start -1 : (tensor<4xf32>, tensor<f32>) -> tensor<5xf32>
  train.return
}

// -----

train.step @concat_nothing() {
  // expected-error @+1 {{needs at least one part}}
  %y = train.concat axis 0 : () -> tensor<0xf32>
  train.return
}

// -----

train.step @concat_sum(%x: tensor<2xf32>) {
  // expected-error @+1 {{extents add up to 4, not 5}}
  %y = train.concat %x, %x axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<5xf32>
  train.return
}

// -----

train.step @split_part(%x: tensor<2x4xf32>) {
  // expected-error @+1 {{part must be 'tensor<2x2xf32>'}}
  %a, %b = train.split %x axis 1 : (tensor<2x4xf32>) -> (tensor<2x2xf32>, tensor<1x2xf32>)
  train.return
}

// -----

train.step @reverse_axis(%x: tensor<f32>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0}}
  %y = train.reverse %x axis 0 : (tensor<f32>) -> tensor<f32>
  train.return
}

// -----

train.step @reverse_result(%x: tensor<2xf32>) {
  // expected-error @+1 {{result must be 'tensor<2xf32>'}}
  %y = train.reverse %x axis 0 : (tensor<2xf32>) -> tensor<3xf32>
  train.return
}
