// RUN: stepc-opt %s --split-input-file --schedule-pipeline --verify-diagnostics

train.mesh stage = 2
train.state buffer @s : tensor<4xf32>
exec.program @forward_needs_backward stage 0() {
  %s = exec.state @s : <4xf32>
  exec.micro_batches 4 {
    %a = exec.alloc : <4xf32>
    %b = exec.alloc : <4xf32>
    // expected-note @+1 {{the forward half uses the same memory here}}
    exec.copy %s into %a : <4xf32>
    exec.turn
    %in = exec.receive %b from 1 over "stage" : <4xf32>
    // expected-note @+1 {{it cannot run sooner because of this message}}
    exec.wait %in
    // expected-error @+1 {{the next micro-batch's forward half needs this command}}
    exec.copy %b into %s : <4xf32>
  }
}

// -----

train.mesh stage = 2
exec.program @one_route stage 0(%x: !exec.view<4xf32>) {
  exec.micro_batches 4 {
    // expected-note @+1 {{the forward half's is here}}
    %early = exec.send %x to 1 over "stage" : <4xf32>
    exec.turn
    // expected-error @+1 {{both halves have messages on one route}}
    %late = exec.send %x to 1 over "stage" : <4xf32>
    exec.wait %early
    exec.wait %late
  }
}
