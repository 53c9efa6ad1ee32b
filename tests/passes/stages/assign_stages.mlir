// RUN: stepc-opt %s --split-input-file --expand-minimize --assign-stages > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %t --split-input-file --assign-stages | diff %t -
// RUN: stepc-opt %s --split-input-file --expand-minimize --autodiff > %t.whole
// RUN: stepc-opt %t --split-input-file --autodiff | stepc-compare %t.whole -

// A mark that is left may end up in a loop.
// RUN: stepc-opt %s --split-input-file --stepc-pipeline=accumulate=2 | not grep next_stage

// Equal layers are shared out equally. The loss gets a boundary too.
// CHECK-LABEL:   @even
// CHECK-COUNT-2: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 0 to 1
// CHECK-COUNT-2: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 1 to 2
// CHECK-COUNT-2: train.linear
// CHECK:         [[LOSS:%.*]] = train.stage_boundary {{.*}} from 2 to 2 : tensor<f32>
// CHECK-NEXT:    train.read
// CHECK:         train.grad [[LOSS]]
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 3
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.state parameter @d : !w
train.state parameter @e : !w
train.state parameter @f : !w
train.step @even(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %d = train.read @d : !w
  %e = train.read @e : !w
  %f = train.read @f : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %h2 = train.linear %h1, %c : (!x, !w) -> !x
  %h3 = train.linear %h2, %d : (!x, !w) -> !x
  %h4 = train.linear %h3, %e : (!x, !w) -> !x
  %h5 = train.linear %h4, %f : (!x, !w) -> !x
  %squares = train.mul %h5, %h5 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// A frozen layer has no backward pass, so a stage can take more of them.
// CHECK-LABEL:   @frozen_layers_are_cheap
// CHECK-COUNT-4: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 0 to 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.state parameter @d : !w
train.state parameter @e : !w
train.step @frozen_layers_are_cheap(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %d = train.read @d : !w
  %e = train.read @e : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %h2 = train.linear %h1, %c : (!x, !w) -> !x
  %h3 = train.linear %h2, %d : (!x, !w) -> !x
  %h4 = train.linear %h3, %e : (!x, !w) -> !x
  %squares = train.mul %h4, %h4 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  %de = train.grad %loss wrt %e : !f, !w
  train.return %de : !w
}

// -----

// One op outweighs all the others, which still share their stages evenly.
// CHECK-LABEL:   @large_head
// CHECK-COUNT-2: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 0 to 1
// CHECK-COUNT-2: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 1 to 2
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
train.mesh stage = 3
train.state parameter @w : !w
train.state parameter @head : tensor<64x4xf32>
train.step @large_head(%x: !x) {
  %w = train.read @w : !w
  %head = train.read @head : tensor<64x4xf32>
  %h0 = train.linear %x, %w : (!x, !w) -> !x
  %h1 = train.linear %h0, %w : (!x, !w) -> !x
  %h2 = train.linear %h1, %w : (!x, !w) -> !x
  %h3 = train.linear %h2, %w : (!x, !w) -> !x
  %y = train.linear %h3, %head : (!x, tensor<64x4xf32>) -> tensor<2x64xf32>
  train.return %y : tensor<2x64xf32>
}

// -----

// Of two places that are about even, the one that less crosses is cut.
// CHECK-LABEL: @narrow_place
// CHECK:       train.stage_boundary {{.*}} from 0 to 1 : tensor<64x1xf32>
train.mesh stage = 2
train.state parameter @a : tensor<64x64xf32>
train.state parameter @b : tensor<64x64xf32>
train.step @narrow_place(%x: tensor<64x64xf32>) {
  %a = train.read @a : tensor<64x64xf32>
  %b = train.read @b : tensor<64x64xf32>
  %h = train.matmul %x, %a : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  %sums = train.reduce_sum %h [1] : (tensor<64x64xf32>) -> tensor<64x1xf32>
  %gated = train.mul %x, %sums : (tensor<64x64xf32>, tensor<64x1xf32>) -> tensor<64x64xf32>
  %y = train.matmul %gated, %b : (tensor<64x64xf32>, tensor<64x64xf32>) -> tensor<64x64xf32>
  train.return %y : tensor<64x64xf32>
}

// -----

// CHECK-LABEL: @marks_outrank_balance
// CHECK:       train.linear
// CHECK-NEXT:  train.stage_boundary {{.*}} from 0 to 1
// CHECK-NOT:   train.next_stage
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.state parameter @d : !w
train.step @marks_outrank_balance(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %d = train.read @d : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %m = train.next_stage %h0 : !x
  %h1 = train.linear %m, %b : (!x, !w) -> !x
  %h2 = train.linear %h1, %c : (!x, !w) -> !x
  %h3 = train.linear %h2, %d : (!x, !w) -> !x
  %squares = train.mul %h3, %h3 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// CHECK-LABEL:   @holders_outrank_balance
// CHECK-COUNT-3: train.linear
// CHECK-NEXT:    train.stage_boundary {{.*}} from 0 to 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w {held_by = array<i64: 0>}
train.state parameter @d : !w
train.step @holders_outrank_balance(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %d = train.read @d : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %h2 = train.linear %h1, %c : (!x, !w) -> !x
  %h3 = train.linear %h2, %d : (!x, !w) -> !x
  %squares = train.mul %h3, %h3 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// A tied weight, and the view of it, exist once for each stage, each with its own gradient.
// CHECK-LABEL: @tied
// CHECK-DAG:   [[W0:%.*]] = train.stage_boundary [[W:%.*]] from 0 to 0
// CHECK-DAG:   [[W1:%.*]] = train.stage_boundary [[W]] from 1 to 1
// CHECK-DAG:   train.transpose [[W0]]
// CHECK-DAG:   train.transpose [[W1]]
// CHECK:       [[G:%.*]]:2 = train.grad {{.*}} wrt [[W0]], [[W1]]
// CHECK-NEXT:  train.add [[G]]#0, [[G]]#1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @w : !w
train.step @tied(%x: !x) {
  %w = train.read @w : !w
  %t = train.transpose %w [1, 0] : (!w) -> !w
  %h = train.linear %x, %t : (!x, !w) -> !x
  %y = train.linear %h, %t : (!x, !w) -> !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// With one stage, a mark is left for `decompose`.
// CHECK-LABEL: @one_stage
// CHECK:       train.next_stage
// CHECK-NOT:   train.stage_boundary
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 1
train.state parameter @w : !w
train.step @one_stage(%x: !x) {
  %w = train.read @w : !w
  %h = train.linear %x, %w : (!x, !w) -> !x
  %y = train.next_stage %h : !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}
