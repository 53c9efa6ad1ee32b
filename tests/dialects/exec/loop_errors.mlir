// The rules of the train dialect's ops about micro-batches.
// RUN: stepc-opt %s --split-input-file --verify-diagnostics

train.step @nested(%x: tensor<4xf32>) {
  train.micro_batches 2 () : () -> () {
    // expected-error @+1 {{must be directly in a step}}
    train.micro_batches 2 () : () -> () { train.yield }
    train.yield
  }
  train.return
}

// -----

train.step @none(%x: tensor<4xf32>) {
  // expected-error @+1 {{needs 1 to 1048576 micro-batches, not 0}}
  train.micro_batches 0 () : () -> () { train.yield }
  train.return
}

// -----

train.step @too_many(%x: tensor<4xf32>) {
  train.micro_batches 1048576 () : () -> () { train.yield }
  // expected-error @+1 {{not 1048577}}
  train.micro_batches 1048577 () : () -> () { train.yield }
  train.return
}

// -----

train.step @result_not_yielded(%x: tensor<4xf32>) {
  // expected-error @+1 {{must yield a value for each result}}
  %y = train.micro_batches 2 () : () -> tensor<4xf32> { train.yield }
  train.return
}

// -----

train.step @carried_value_dropped(%x: tensor<4xf32>) {
  // expected-error @+1 {{the carried values first}}
  train.micro_batches 2 (%x) : (tensor<4xf32>) -> () {
  ^bb0(%carried: tensor<4xf32>):
    train.yield
  }
  train.return
}

// -----

train.step @carried_type_changes(%x: tensor<4xf32>) {
  // expected-error @+1 {{must keep the types of its carried values}}
  %y = train.micro_batches 2 (%x) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%carried: tensor<2xf32>):
    train.yield %x : tensor<4xf32>
  }
  train.return
}

// -----

train.step @joined_size(%x: tensor<4xf32>) {
  // expected-error @+1 {{is not one of 2 equal pieces of}}
  %y = train.micro_batches 2 () : () -> tensor<4xf32> {
    train.yield %x : tensor<4xf32>
  }
  train.return
}

// -----

train.step @collective(%x: tensor<4xf32>) {
  train.micro_batches 2 () : () -> () {
    // expected-error @+1 {{cannot be in a loop over micro-batches}}
    %sum = train.allreduce sum %x over "data" : tensor<4xf32>
    train.yield
  }
  train.return
}

// -----

train.step @unequal_pieces(%x: tensor<4xf32>) {
  train.micro_batches 3 () : () -> () {
    // expected-error @+1 {{is not one of 3 equal pieces of}}
    %piece = train.micro_batch %x : (tensor<4xf32>) -> tensor<1xf32>
    train.yield
  }
  train.return
}

// -----

train.step @piece_of_other_type(%x: tensor<4xf32>) {
  train.micro_batches 2 () : () -> () {
    // expected-error @+1 {{is not one of 2 equal pieces of}}
    %piece = train.micro_batch %x : (tensor<4xf32>) -> tensor<2xi32>
    train.yield
  }
  train.return
}

// -----

train.step @piece_of_inner_value(%x: tensor<4xf32>) {
  train.micro_batches 2 () : () -> () {
    %inner = train.neg %x : tensor<4xf32>
    // expected-error @+1 {{must cut a tensor from outside the loop}}
    %piece = train.micro_batch %inner : (tensor<4xf32>) -> tensor<2xf32>
    train.yield
  }
  train.return
}

// -----

train.step @piece_with_no_loop(%x: tensor<4xf32>) {
  // expected-error @+1 {{expects parent op 'train.micro_batches'}}
  %piece = train.micro_batch %x : (tensor<4xf32>) -> tensor<4xf32>
  train.return
}

// -----

train.step @batch_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is not an axis of}}
  %y = train.batched %x axis 1 : tensor<4xf32>
  train.return
}
