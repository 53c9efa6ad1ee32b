// The rules of messages and of loops that run ahead, on one rank.
// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

// What is being sent may be read, but not written.
train.mesh stage = 2
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  %b = exec.alloc : <4xf32>
  // expected-note @+1 {{the send starts here}}
  %out = exec.send %a to 1 over "stage" : <4xf32>
  exec.copy %a into %b : <4xf32>
  // expected-error @+1 {{writes the memory of a send before its wait}}
  exec.copy %b into %a : <4xf32>
  exec.wait %out
}

// -----

train.mesh stage = 2
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  // expected-note @+1 {{the receive starts here}}
  %in = exec.receive %a from 1 over "stage" : <4xf32>
  // expected-error @+1 {{starts on memory that a receive still holds}}
  %out = exec.send %a to 1 over "stage" : <4xf32>
  exec.wait %in
  exec.wait %out
}

// -----

train.mesh stage = 2
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 {
    // expected-error @+1 {{is never awaited}}
    %out = exec.send %x to 1 over "stage" : <4xf32>
  }
}

// -----

train.mesh stage = 2
train.state buffer @s : tensor<4xf32>
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  %s = exec.state @s : <4xf32>
  exec.micro_batches 2 ahead 2 {
    %a = exec.alloc : <4xf32>
    // expected-note @+1 {{the forward half uses it here}}
    exec.copy %s into %a : <4xf32>
    exec.turn
    // expected-error @+1 {{shares changing memory with the forward half, which runs ahead}}
    exec.copy %a into %s : <4xf32>
  }
}

// -----

train.mesh stage = 2
train.state buffer @s : tensor<4xf32>
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  %s = exec.state @s : <4xf32>
  exec.micro_batches 2 ahead 2 {
    // expected-note @+1 {{the forward half uses it here}}
    exec.copy %x into %s : <4xf32>
    exec.turn
    %a = exec.alloc : <4xf32>
    // expected-error @+1 {{shares changing memory}}
    exec.copy %s into %a : <4xf32>
  }
}

// -----

train.mesh stage = 2
exec.program @p stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    // expected-note @+1 {{the forward half uses it here}}
    %early = exec.send %x to 1 over "stage" : <4xf32>
    exec.turn
    // expected-error @+1 {{shares its route with the forward half}}
    %late = exec.send %x to 1 over "stage" : <4xf32>
    exec.wait %early
    exec.wait %late
  }
}

// -----

train.mesh stage = 2
exec.program @p stage 0 arena 16(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    %a = exec.alloc at 0 : <4xf32>
    // expected-error @+1 {{reuses a buffer that an earlier micro-batch still needs}}
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.turn
    // expected-note @+1 {{the backward half last uses it here}}
    exec.wait %in
  }
}

// -----

train.mesh stage = 2
// expected-note @+1 {{the arena has 31 bytes}}
exec.program @p stage 0 arena 31(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    // expected-error @+1 {{ends outside the arena, at byte 32}}
    %a = exec.alloc at 0 stride 16 : <4xf32>
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.turn
    exec.wait %in
  }
}

// -----

train.mesh stage = 2
exec.program @p stage 0 arena 64(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    // expected-error @+1 {{has a stride of 17 bytes, which misaligns its elements}}
    %a = exec.alloc at 0 stride 17 : <4xf32>
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.turn
    exec.wait %in
  }
}

// -----

// The other slot is in flight, though this micro-batch's own is done.
train.mesh stage = 2
exec.program @p stage 0 arena 32(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 ahead 2 {
    %a = exec.alloc at 0 stride 16 : <4xf32>
    %b = exec.alloc at 16 : <4xf32>
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.turn
    // expected-note @+1 {{the next micro-batch uses it here}}
    exec.wait %in
    // expected-error @+1 {{uses a buffer at byte 16 that overlaps one at byte 0, which is still live}}
    exec.copy %x into %b : <4xf32>
  }
}
