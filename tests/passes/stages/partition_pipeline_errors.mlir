// RUN: stepc-opt %s --split-input-file --partition-pipeline --verify-diagnostics

!f = tensor<f32>
train.mesh stage = 2
train.state buffer @feedback : !f
train.step @from_a_later_stage() {
  %old = train.read @feedback : !f
  %new = train.micro_batches 2 (%old) : (!f) -> !f {
  // expected-error @+1 {{the forward pass of each micro-batch needs @feedback, which comes from stage 1, on the earlier stage 0}}
  ^bb0(%carried: !f):
    %first = train.stage_boundary %carried from 0 to 0 : !f
    %second = train.stage_boundary %first from 0 to 1 : !f
    train.yield %second : !f
  }
  %kept = train.stage_boundary %new from 1 to 1 : !f
  train.commit @feedback = %kept : !f
  train.return
}

// -----

!f = tensor<f32>
train.mesh stage = 2
train.state buffer @feedback : !f
train.step @from_a_gradient() {
  %old = train.read @feedback : !f
  %new = train.micro_batches 2 (%old) : (!f) -> !f {
  // expected-error @+1 {{the forward pass of each micro-batch needs @feedback, which comes from a backward pass}}
  ^bb0(%carried: !f):
    %first = train.stage_boundary %carried from 0 to 0 : !f
    %second = train.stage_boundary %first from 0 to 1 : !f
    %back = train.stage_boundary %second from 1 to 0 backward : !f
    train.yield %back : !f
  }
  %kept = train.stage_boundary %new from 1 to 1 : !f
  train.commit @feedback = %kept : !f
  train.return
}

// -----

train.mesh stage = 2
// expected-error @+1 {{`assign-stages` must run first}}
train.step @uncut() { train.return }

// -----

!f = tensor<f32>
train.mesh stage = 2
train.step @too_early(%x: !f) {
  %a = train.stage_boundary %x from 0 to 0 : !f
  // expected-error @+1 {{`autodiff` and `guard-state` must run first}}
  %dx = train.grad %a wrt %x : !f, !f
  train.return %dx : !f
}

// -----

train.mesh stage = 2
train.step @first() { train.return }
// expected-error @+1 {{is a second step, and only one can be cut into stages}}
train.step @second() { train.return }
