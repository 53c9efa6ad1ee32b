// RUN: stepc-opt %s --split-input-file --autodiff --decompose > %t.before
// RUN: stepc-opt %t.before --split-input-file --recompute-values=least-bytes=64 > %t
// RUN: stepc-compare %t.before %t --exact
// RUN: stepc-opt %t --split-input-file --fuse-kernels > %t.fused
// RUN: grep -E 'train.(step|kernel|matmul)' %t.fused | FileCheck %s
// RUN: stepc-opt %t.fused --split-input-file --stepc-pipeline | stepc-compare %t.before -

// The conversion shares nothing again, even where the copy is a kernel like its original.
// RUN: stepc-opt %t.fused --split-input-file --convert-to-exec | FileCheck %s --check-prefix EXEC
// EXEC-LABEL: @needed_at_once
// EXEC: exec.launch @[[TANH:[a-z0-9]+]](
// EXEC: exec.launch @[[TANH]](
// EXEC-LABEL: @short_pause

// Nothing here has 65 bytes.
// RUN: stepc-opt %t.before --split-input-file --recompute-values=least-bytes=65 | diff %t.before -

// The kernel of the activation's gradient gives its output again, and the product waits for that.
// CHECK-LABEL: @activation
// CHECK-NEXT: %[[Z:.+]] = train.matmul
// CHECK-NEXT: train.kernel [4, 4] (%[[Z]][4, 1])
// CHECK-COUNT-5: train.matmul
// CHECK-NEXT: %[[BOTH:.+]]:2 = train.kernel [4, 4] (%[[Z]][4, 1],
// CHECK-NEXT: train.matmul %[[BOTH]]#0
// CHECK-NEXT: train.matmul %[[BOTH]]#1
!t = tensor<4x4xf32>
train.step @activation(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.silu %z : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %s = train.matmul %r, %w : (!t, !t) -> !t
  %dh = train.matmul %s, %w : (!t, !t) -> !t
  %dw = train.matmul %h, %s : (!t, !t) -> !t
  %slope = train.tanh %z : !t
  %dz = train.mul %dh, %slope : !t
  %dx = train.matmul %dz, %w : (!t, !t) -> !t
  train.return %dx, %dw : !t, !t
}

// -----

// A product that is needed at once gets a kernel of its own, and so does its view.
// CHECK-LABEL: @needed_at_once
// CHECK-NEXT: %[[Z:.+]] = train.matmul
// CHECK-NEXT: train.kernel
// CHECK-COUNT-4: train.matmul
// CHECK-NEXT: train.kernel [4, 4] (%[[Z]][4, 1]) :
// CHECK-NEXT: train.matmul
// CHECK-NEXT: train.kernel
!t = tensor<4x4xf32>
train.step @needed_at_once(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.tanh %z : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %s = train.matmul %r, %w : (!t, !t) -> !t
  %ht = train.transpose %h [1, 0] : (!t) -> !t
  %dw = train.matmul %ht, %s : (!t, !t) -> !t
  %y = train.mul %dw, %z : !t
  train.return %y : !t
}

// -----

// One product fewer is too short a pause.
// CHECK-LABEL: @short_pause
// CHECK: %[[H:.+]] = train.kernel
// CHECK-COUNT-3: train.matmul
// CHECK-NEXT: train.matmul %[[H]],
!t = tensor<4x4xf32>
train.step @short_pause(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.tanh %z : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %dw = train.matmul %h, %r : (!t, !t) -> !t
  %y = train.mul %dw, %z : !t
  train.return %y : !t
}

// -----

// Its source would have to be kept instead.
// CHECK-LABEL: @source_dies
// CHECK: %[[H:.+]] = train.kernel
// CHECK-COUNT-4: train.matmul
// CHECK-NEXT: train.matmul %[[H]],
!t = tensor<4x4xf32>
train.step @source_dies(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.tanh %z : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %s = train.matmul %r, %w : (!t, !t) -> !t
  %dw = train.matmul %h, %s : (!t, !t) -> !t
  %y = train.mul %dw, %x : !t
  train.return %y : !t
}

// -----

// It comes from an input alone.
// CHECK-LABEL: @from_input
// CHECK: %[[H:.+]] = train.kernel
// CHECK-COUNT-4: train.matmul
// CHECK-NEXT: train.matmul %[[H]],
!t = tensor<4x4xf32>
train.step @from_input(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %h = train.tanh %x : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %s = train.matmul %r, %w : (!t, !t) -> !t
  %dw = train.matmul %h, %s : (!t, !t) -> !t
  %y = train.mul %dw, %x : !t
  train.return %y : !t
}

// -----

// It costs too much.
// CHECK-LABEL: @costly
// CHECK: %[[H:.+]] = train.kernel
// CHECK-COUNT-4: train.matmul
// CHECK-NEXT: train.matmul %[[H]],
!t = tensor<4x4xf32>
train.step @costly(%x: !t, %w: !t) {
  %z = train.matmul %x, %w : (!t, !t) -> !t
  %sine = train.sin %z : !t
  %h = train.cos %sine : !t
  %p = train.matmul %h, %w : (!t, !t) -> !t
  %q = train.matmul %p, %w : (!t, !t) -> !t
  %r = train.matmul %q, %w : (!t, !t) -> !t
  %s = train.matmul %r, %w : (!t, !t) -> !t
  %dw = train.matmul %h, %s : (!t, !t) -> !t
  %y = train.mul %dw, %z : !t
  train.return %y : !t
}

// -----

// A whole backward pass, with a norm before an activation.
// CHECK-LABEL: @layers
// CHECK: train.kernel [4, 4] reduce [1]
!t = tensor<4x4xf32>
!v = tensor<4xf32>
train.step @layers(%x: !t, %u: !t, %v: !t, %w: !t, %scale: !v) {
  %a = train.linear %x, %u : (!t, !t) -> !t
  %n = train.layer_norm %a scale %scale epsilon 1.0e-05 : (!t, !v) -> !t
  %b = train.linear %n, %v : (!t, !t) -> !t
  %g = train.gelu tanh %b : !t
  %c = train.linear %g, %w : (!t, !t) -> !t
  %d = train.linear %c, %w : (!t, !t) -> !t
  %loss = train.reduce_sum %d [0, 1] : (!t) -> tensor<f32>
  %grads:4 = train.grad %loss wrt %u, %v, %w, %scale : tensor<f32>, !t, !t, !t, !v
  train.return %loss, %grads#0, %grads#1, %grads#2, %grads#3 : tensor<f32>, !t, !t, !t, !v
}
