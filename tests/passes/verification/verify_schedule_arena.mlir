// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

exec.program @reuse_in_flight arena 32 (%x: !exec.view<4xf32>) {
  %bucket = exec.alloc at 0 : <4xf32>
  %scratch = exec.alloc at 12 : <4xf32>
  exec.copy %x into %bucket : <4xf32>
  // expected-note @+1 {{the collective starts here}}
  %done = exec.allreduce sum %bucket over "data" : <4xf32>
  // expected-error @+1 {{uses a buffer at byte 12 that overlaps one at byte 0, which is in flight}}
  exec.copy %x into %scratch : <4xf32>
  exec.wait %done
}

// -----

exec.program @reuse_while_live arena 32 (%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <4xf32>
  %kept = exec.alloc at 12 : <4xf32>
  %scratch = exec.alloc at 0 : <4xf32>
  exec.copy %x into %kept : <4xf32>
  // expected-error @+1 {{uses a buffer at byte 0 that overlaps one at byte 12, which is still live}}
  exec.copy %x into %scratch : <4xf32>
  // expected-note @+1 {{it is last used here}}
  exec.copy %kept into %out : <4xf32>
}

// -----

exec.program @output_on_a_dying_input arena 16 (%x: !exec.view<4xf32>) {
  %a = exec.alloc at 0 : <4xf32>
  %b = exec.alloc at 0 : <4xf32>
  exec.copy %x into %a : <4xf32>
  // expected-error @+2 {{which is still live}}
  // expected-note @+1 {{it is last used here}}
  exec.copy %a into %b : <4xf32>
}

// -----

// A bucket lives from the moment that its gaps are zeroed.
exec.program @reuse_of_a_gap arena 32 (%x: !exec.view<4xf32>) {
  %bucket = exec.coalesce_tensor at 0 offsets [0] sizes [4] -> <8xf32>
  %scratch = exec.alloc at 16 : <4xf32>
  %slot = exec.view %bucket[1] : <8xf32> -> <4xf32>
  // expected-error @+1 {{which is still live}}
  exec.copy %x into %scratch : <4xf32>
  // expected-note @+1 {{it is last used here}}
  exec.copy %x into %slot : <4xf32>
}

// -----

exec.program @reuse_between_micro_batches arena 16 (%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <4xf32>
  %kept = exec.alloc at 0 : <4xf32>
  exec.copy %x into %kept : <4xf32>
  exec.micro_batches 2 {
    // expected-note @+1 {{the next micro-batch uses it here}}
    exec.copy %kept into %out : <4xf32>
    %scratch = exec.alloc at 0 : <4xf32>
    // expected-error @+1 {{which is still live}}
    exec.copy %x into %scratch : <4xf32>
  }
}

// -----

// The second micro-batch's scratch would overwrite the first one's piece.
exec.program @joined_pieces_live_from_the_start arena 32 (%x: !exec.view<4xf32>) {
  %joined = exec.alloc at 0 : <8xf32>
  exec.micro_batches 2 {
    %scratch = exec.alloc at 0 : <4xf32>
    // expected-note @+1 {{the next micro-batch uses it here}}
    exec.copy %x into %scratch : <4xf32>
    %piece = exec.micro_batch %joined : <8xf32> -> <4xf32>
    // expected-error @+1 {{which is still live}}
    exec.copy %x into %piece : <4xf32>
  }
}

// -----

// expected-note @+1 {{the arena has 31 bytes}}
exec.program @outside arena 31 () {
  // expected-error @+1 {{ends outside the arena, at byte 32}}
  %a = exec.alloc at 16 : <4xf32>
}

// -----

exec.program @misaligned arena 64 () {
  // expected-error @+1 {{is at byte 4, which is misaligned for elements of 8 bytes}}
  %a = exec.alloc at 4 : <4xi64>
}

// -----

// expected-note @+1 {{the arena has 64 bytes}}
exec.program @partly_planned arena 64 () {
  %a = exec.alloc at 0 : <4xf32>
  exec.micro_batches 2 {
    // expected-error @+1 {{has no offset in a planned program}}
    %b = exec.alloc : <4xf32>
  }
}

// -----

// expected-note @+1 {{the program has no arena}}
exec.program @no_arena() {
  // expected-error @+1 {{has an offset in an unplanned program}}
  %a = exec.coalesce_tensor at 0 offsets [0] sizes [4] -> <4xf32>
}
