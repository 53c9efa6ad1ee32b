// RUN: stepc-opt %s --split-input-file --assign-stages --verify-diagnostics

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 3
train.state parameter @a : !w
train.state parameter @b : !w
// expected-error @+1 {{too many stages: 3 are asked for, but only 2 op(s) apply a parameter to the batch}}
train.step @too_many_stages(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %y = train.linear %h, %b : (!x, !w) -> !x
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 3
train.state parameter @a : !w
train.state parameter @b : !w
train.step @too_few_marks(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  // expected-error @+1 {{the step is marked for 2 stages, but 3 are asked for}}
  %m = train.next_stage %h : !x
  %y = train.linear %m, %b : (!x, !w) -> !x
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.step @empty_first_stage(%x: !x) {
  %a = train.read @a : !w
  // expected-error @+1 {{this mark leaves stage 0 nothing to compute}}
  %m = train.next_stage %x : !x
  %y = train.linear %m, %a : (!x, !w) -> !x
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.step @empty_last_stage(%x: !x) {
  %a = train.read @a : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  // expected-error @+1 {{this mark leaves stage 1 nothing to compute}}
  %y = train.next_stage %h : !x
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.step @written_backward(%x: !x) {
  %a = train.read @a : !w
  %new = train.neg %a : !w
  // expected-error @+1 {{a written backward pass cannot be cut into stages: the update of @a needs}}
  train.commit @a = %new : !w
  train.return
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.step @second_order(%x: !x) {
  %a = train.read @a : !w
  %y = train.linear %x, %a : (!x, !w) -> !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  // expected-error @+1 {{a loss that depends on this gradient cannot be cut into stages}}
  %dx = train.grad %loss wrt %x : !f, !x
  %penalty = train.reduce_mean %dx [0, 1] : (!x) -> !f
  %da = train.grad %penalty wrt %a : !f, !w
  train.return %da : !w
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.step @minimize(%x: !x) {
  %a = train.read @a : !w
  %y = train.linear %x, %a : (!x, !w) -> !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  // expected-error @+1 {{`expand-minimize` must run first}}
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.step @own_use_of_the_axis(%x: !x) {
  // expected-error @+1 {{uses the axis "stage"}}
  %y = train.allreduce sum %x over "stage" : !x
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.step @loop(%x: !x) {
  // expected-error @+1 {{comes before loops and kernels}}
  %y = train.micro_batches 2 (%x) : (!x) -> !x {
  ^bb0(%carried: !x):
    train.yield %carried : !x
  }
  train.return %y : !x
}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
// expected-error @+1 {{needs stages from 0 to 1 in rising order for 'held_by'}}
train.state parameter @w : !w {held_by = array<i64: 2>}

// -----

!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.step @no_such_stage(%x: !x) {
  // expected-error @+1 {{names stage 2, but the mesh has 2 stage(s)}}
  %y = train.stage_boundary %x from 0 to 2 : !x
  train.return %y : !x
}
