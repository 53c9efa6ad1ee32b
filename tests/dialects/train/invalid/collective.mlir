// RUN: stepc-opt %s -split-input-file -verify-diagnostics

train.mesh data = 2
train.step @piece_size(%x: tensor<7xf32>) {
  // expected-error @+1 {{piece must be 'tensor<4xf32>', not 'tensor<3xf32>'}}
  %p = train.shard %x over "data" : (tensor<7xf32>) -> tensor<3xf32>
  train.return
}

// -----

train.step @piece_axis(%x: tensor<7xf32>) {
  // expected-error @+1 {{names the axis "model", which the mesh does not have}}
  %p = train.shard %x over "model" : (tensor<7xf32>) -> tensor<7xf32>
  train.return
}

// -----

train.mesh data = 2
train.step @piece_count(%x: tensor<8xf32>) {
  // expected-error @+1 {{a piece for each, but has 2 tensors and 1 pieces}}
  %p = train.reduce_scatter sum %x, %x over "data" : (tensor<8xf32>, tensor<8xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @no_pieces() {
  // expected-error @+1 {{needs at least one tensor}}
  train.all_gather over "data" : () -> ()
  train.return
}

// -----

train.mesh data = 2
train.step @mixed_pieces(%p: tensor<4xf32>, %q: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16'}}
  %x, %y = train.all_gather %p, %q over "data"
      : (tensor<4xf32>, tensor<4xf16>) -> (tensor<8xf32>, tensor<8xf16>)
  train.return
}

// -----

// expected-error @+1 {{is a parameter, but only optimizer state can be sharded}}
train.state parameter @w : tensor<8xf32> sharded

// -----

train.mesh data = 3
// expected-note @+1 {{it is sharded into pieces of 'tensor<3xf32>'}}
train.state optimizer @m : tensor<2x4xf32> sharded
train.step @whole_read() {
  // expected-error @+1 {{uses @m as 'tensor<2x4xf32>'}}
  %m = train.read @m : tensor<2x4xf32>
  train.return
}

// -----

// expected-error @+1 {{names the axis "stage", which the mesh does not have}}
train.step @no_stages stage 0 () {
  train.return
}

// -----

train.mesh stage = 2
// expected-error @+1 {{is stage 2, but the mesh has 2 stages}}
train.step @past_the_last stage 2 () {
  train.return
}

// -----

train.mesh stage = 2
train.step @no_such_peer stage 0 (%x: tensor<f32>) {
  // expected-error @+1 {{names the peer 2, but the axis "stage" has size 2}}
  train.send %x to 2 over "stage" : tensor<f32>
  train.return
}

// -----

train.mesh stage = 2
train.step @own_peer stage 1 () {
  // expected-error @+1 {{names its own stage, 1, as the peer}}
  %x = train.receive from 1 over "stage" : tensor<f32>
  train.return
}

// -----

train.step @two_turns() {
  train.micro_batches 2 () : () -> () {
    train.turn
    // expected-error @+1 {{is the second turn of its loop}}
    train.turn
    train.yield
  }
  train.return
}

// -----

train.step @turn_outside() {
  // expected-error @+1 {{expects parent op 'train.micro_batches'}}
  train.turn
  train.return
}
