// The rules that hold across ranks.
// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

// A sound pipeline, with many micro-batches.
train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 65536 ahead 2 {
    %a = exec.alloc : <4xf32>
    %out = exec.send %x to 1 over "stage" : <4xf32>
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.turn
    exec.wait %in
    exec.wait %out
  }
}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  exec.micro_batches 65536 ahead 1 {
    %a = exec.alloc : <4xf32>
    %in = exec.receive %a from 0 over "stage" : <4xf32>
    exec.wait %in
    exec.turn
    %out = exec.send %a to 0 over "stage" : <4xf32>
    exec.wait %out
  }
}

// -----

train.mesh stage = 2
// expected-error @+1 {{is in a pipeline that lacks stage 1}}
exec.program @alone stage 0(%x: !exec.view<4xf32>) {
}

// -----

train.mesh stage = 2
// expected-note @+1 {{stage 0 is here}}
exec.program @one stage 0(%x: !exec.view<4xf32>) {
}
// expected-error @+1 {{is a second program for its stage}}
exec.program @other stage 0(%x: !exec.view<4xf32>) {
}

// -----

train.mesh stage = 2
// expected-note @+1 {{stage 0 is here}}
exec.program @first stage 0(%x: !exec.view<4xf32>) {
}
// expected-error @+1 {{has other inputs than stage 0}}
exec.program @last stage 1(%x: !exec.view<5xf32>) {
}

// -----

train.mesh stage = 2
// expected-note @+1 {{stage 0 is here}}
exec.program @first stage 0(%x: !exec.view<4xf32>) {
}
// expected-error @+1 {{has other results than stage 0}}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <4xf32>
  exec.copy %x into %out : <4xf32>
}

// -----

train.mesh stage = 2
exec.program @sends_three stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 3 {
    // expected-error @+1 {{stage 0's send for micro-batch 2 has no partner in stage 1}}
    %out = exec.send %x to 1 over "stage" : <4xf32>
    exec.wait %out
  }
}
// expected-note @+1 {{stage 1 starts 2 such receive(s) in a step}}
exec.program @receives_two stage 1(%x: !exec.view<4xf32>) {
  exec.micro_batches 2 {
    %a = exec.alloc : <4xf32>
    %in = exec.receive %a from 0 over "stage" : <4xf32>
    exec.wait %in
  }
}

// -----

train.mesh stage = 2
// expected-note @+1 {{stage 0 starts 0 such send(s)}}
exec.program @silent stage 0(%x: !exec.view<4xf32>) {
}
exec.program @listens stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  // expected-error @+1 {{stage 1's receive has no partner in stage 0}}
  %in = exec.receive %a from 0 over "stage" : <4xf32>
  exec.wait %in
}

// -----

train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  // expected-note @+1 {{it meets stage 0's send of '!exec.view<4xf32>'}}
  %out = exec.send %x to 1 over "stage" : <4xf32>
  exec.wait %out
}
exec.program @other_count stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <5xf32>
  // expected-error @+1 {{stage 1's receive of '!exec.view<5xf32>' does not match its partner}}
  %in = exec.receive %a from 0 over "stage" : <5xf32>
  exec.wait %in
}

// -----

train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  // expected-note @+1 {{it meets stage 0's send}}
  %out = exec.send %x to 1 over "stage" : <4xf32>
  exec.wait %out
}
exec.program @other_type stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xi32>
  // expected-error @+1 {{does not match its partner}}
  %in = exec.receive %a from 0 over "stage" : <4xi32>
  exec.wait %in
}

// -----

train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  // expected-error @+1 {{stage 0's collective has no partner in stage 1}}
  %sum = exec.allreduce sum %a over "stage" : <4xf32>
  exec.wait %sum
}
// expected-note @+1 {{stage 1 starts 0 such collective(s)}}
exec.program @absent stage 1(%x: !exec.view<4xf32>) {
}

// -----

train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  // expected-note @+1 {{it meets stage 0's collective}}
  %sum = exec.allreduce sum %a over "stage" : <4xf32>
  exec.wait %sum
}
exec.program @other_reduction stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  // expected-error @+1 {{does not match its partner}}
  %max = exec.allreduce max %a over "stage" : <4xf32>
  exec.wait %max
}

// -----

// Both send first, and await it.
train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  %out = exec.send %x to 1 over "stage" : <4xf32>
  // expected-error @+1 {{the ranks deadlock: stage 0's send needs stage 1's receive to start}}
  exec.wait %out
  %in = exec.receive %a from 1 over "stage" : <4xf32>
  exec.wait %in
}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  %out = exec.send %x to 0 over "stage" : <4xf32>
  // expected-note @+1 {{but first stage 1's send is awaited here}}
  exec.wait %out
  // expected-note @+1 {{it would start here}}
  %in = exec.receive %a from 0 over "stage" : <4xf32>
  exec.wait %in
}

// -----

// 1F1B with blocking sends.
train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 4 ahead 2 {
    %a = exec.alloc : <4xf32>
    %out = exec.send %x to 1 over "stage" : <4xf32>
    // expected-error @+1 {{stage 0's send for micro-batch 1 needs stage 1's receive for micro-batch 1 to start}}
    exec.wait %out
    exec.turn
    %in = exec.receive %a from 1 over "stage" : <4xf32>
    exec.wait %in
  }
}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  exec.micro_batches 4 ahead 1 {
    %a = exec.alloc : <4xf32>
    // expected-note @+1 {{it would start here}}
    %in = exec.receive %a from 0 over "stage" : <4xf32>
    exec.wait %in
    exec.turn
    %out = exec.send %a to 0 over "stage" : <4xf32>
    // expected-note @+1 {{but first stage 1's send for micro-batch 0 is awaited here}}
    exec.wait %out
  }
}

// -----

// A message on the wrong side of a collective.
train.mesh stage = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  %sum = exec.allreduce sum %a over "stage" : <4xf32>
  // expected-error @+1 {{stage 0's collective needs stage 1's collective to start}}
  exec.wait %sum
  %out = exec.send %x to 1 over "stage" : <4xf32>
  exec.wait %out
}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  %in = exec.receive %a from 0 over "stage" : <4xf32>
  // expected-note @+1 {{but first stage 1's receive is awaited here}}
  exec.wait %in
  // expected-note @+1 {{it would start here}}
  %sum = exec.allreduce sum %a over "stage" : <4xf32>
  exec.wait %sum
}

// -----

// A stage's own collective is held up by an earlier one with the other stages.
train.mesh stage = 2, data = 2
exec.program @first stage 0(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  exec.copy %x into %a : <4xf32>
  %b = exec.alloc : <4xf32>
  exec.copy %x into %b : <4xf32>
  %across = exec.allreduce sum %a over "stage" : <4xf32>
  %own = exec.allreduce sum %b over "data" : <4xf32>
  // expected-error @+1 {{stage 0's collective needs stage 1's collective to start}}
  exec.wait %own
  %out = exec.send %x to 1 over "stage" : <4xf32>
  exec.wait %out
  exec.wait %across
}
exec.program @last stage 1(%x: !exec.view<4xf32>) {
  %a = exec.alloc : <4xf32>
  %in = exec.receive %a from 0 over "stage" : <4xf32>
  // expected-note @+1 {{but first stage 1's receive is awaited here}}
  exec.wait %in
  // expected-note @+1 {{it would start here}}
  %across = exec.allreduce sum %a over "stage" : <4xf32>
  exec.wait %across
}
