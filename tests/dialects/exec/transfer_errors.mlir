// The rules of stages, turns, slots and transfers.
// RUN: stepc-opt %s --split-input-file --verify-diagnostics

train.mesh stage = 2
// expected-error @+1 {{is stage 2, but the mesh has 2 stages}}
exec.program @past_the_last stage 2() {
}

// -----

train.mesh stage = 2, data = 2
exec.program @no_stage(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{must be in a stage's program}}
  %0 = exec.send %x to 1 over "stage" : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @other_axis stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{go over "stage"}}
  %0 = exec.send %x to 1 over "data" : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @to_itself stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{names its own stage, 0}}
  %0 = exec.send %x to 0 over "stage" : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @no_such_peer stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  // expected-error @+1 {{names the peer 2}}
  %0 = exec.receive %a from 2 over "stage" : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @strided stage 0(%x: !exec.view<4xf32>) {
  %even = exec.view %x[2] : <4xf32> -> <2xf32>
  // expected-error @+1 {{cannot work on operand 0}}
  %0 = exec.send %even to 1 over "stage" : <2xf32>
}

// -----

train.mesh stage = 2, data = 2
// expected-note @+1 {{its buffer is here}}
exec.program @receive_into_input stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{writes operand 0, which is read-only}}
  %0 = exec.receive %x from 1 over "stage" : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @wrong_piece stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  // expected-error @+1 {{piece}}
  exec.shard %x into %a over "data" : <4xf32> -> <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @missing_piece stage 0(%x: !exec.view<4xf32>) {
  %half = exec.alloc : <2xf32>
  // expected-error @+1 {{needs a piece for each tensor}}
  %0 = exec.reduce_scatter sum %x, %x into %half over "data" : <4xf32>, <4xf32> -> <2xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @booleans stage 0(%x: !exec.view<4xi1>) {
  %half = exec.alloc : <2xi1>
  // expected-error @+1 {{needs numbers}}
  %0 = exec.reduce_scatter max %x into %half over "data" : <4xi1> -> <2xi1>
}

// -----

train.mesh stage = 2, data = 2
exec.program @piece_within_whole stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  %half = exec.view %a[1] : <4xf32> -> <2xf32>
  // expected-error @+1 {{writes operand 1, which overlaps operand 0}}
  %0 = exec.all_gather %half into %a over "data" : <2xf32> -> <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @collective_in_loop stage 0(%x: !exec.view<4xf32>) {
  %half = exec.alloc : <2xf32>
  exec.micro_batches 2 {
    // expected-error @+1 {{cannot be in a loop over micro-batches}}
    %0 = exec.reduce_scatter sum %x into %half over "data" : <4xf32> -> <2xf32>
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @wait_in_other_block stage 0(%x: !exec.view<4xf32>) {
  %0 = exec.send %x to 1 over "stage" : <4xf32>
  exec.micro_batches 2 {
    // expected-error @+1 {{must await a transfer of its own block}}
    exec.wait %0
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @ahead_without_turn stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{cannot run ahead without a turn}}
  exec.micro_batches 2 ahead 2 {
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @too_far_ahead stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{can run 1 to 2 micro-batches ahead, not 3}}
  exec.micro_batches 2 ahead 3 {
    exec.turn
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @two_turns stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 {
    // expected-note @+1 {{the first is here}}
    exec.turn
    // expected-error @+1 {{is its loop's second}}
    exec.turn
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @bucket_in_pipeline stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 {
    exec.turn
    // expected-error @+1 {{cannot be in a loop with a turn}}
    %0 = exec.coalesce_tensor offsets [0] sizes [4] -> <4xf32>
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @stride_outside_loop stage 0(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{takes a stride only with an offset, in a loop that runs ahead}}
  %a = exec.alloc at 0 stride 16 : <4xf32>
}

// -----

train.mesh stage = 2, data = 2
exec.program @short_stride stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    // expected-error @+1 {{has slots of 16 bytes, which overlap 15 bytes apart}}
    %a = exec.alloc at 0 stride 15 : <4xf32>
    exec.turn
  }
}

// -----

train.mesh stage = 2, data = 2
exec.program @huge_stride stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    // expected-error @+1 {{has slots outside any arena}}
    %a = exec.alloc at 0 stride 281474976710656 : <4xf32>
    exec.turn
  }
}

// -----

train.mesh stage = 2
exec.program @pieces_over_stages stage 0(%x: !exec.view<4xf32>) {
  %half = exec.alloc : <2xf32>
  // expected-error @+1 {{cannot cut tensors over the stages}}
  exec.shard %x into %half over "stage" : <4xf32> -> <2xf32>
}
