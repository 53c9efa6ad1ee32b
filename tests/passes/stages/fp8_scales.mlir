// A layer's scales stay with it, even that of an input which the stage before has made.

// RUN: stepc-opt %s --expand-minimize --fp8-insert-scaling='history=4 micro-batches=2' \
// RUN:   --assign-stages --insert-allreduce=micro-batches=2 --autodiff \
// RUN:   --accumulate=micro-batches=2 --guard-state > %t.whole
// RUN: stepc-opt %t.whole --partition-pipeline --fuse-amax-updates > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %t.whole %t --exact

// CHECK-LABEL:   @train.0 stage 0
// CHECK-NOT:     @fp8.second
// CHECK-COUNT-3: train.kernel
// CHECK-NOT:     @fp8.second
// CHECK-LABEL:   @train.1 stage 1
// CHECK-NOT:     @fp8.first
// CHECK-COUNT-3: train.kernel
// CHECK-NOT:     @fp8.first

!x = tensor<16x16xf32>
train.mesh stage = 2
train.state parameter @first : !x
train.state parameter @second : !x
train.step @train(%x: !x) {
  %first = train.read @first : !x
  %second = train.read @second : !x
  %h = train.linear %x, %first : (!x, !x) -> !x
  %m = train.next_stage %h : !x
  %y = train.linear %m, %second : (!x, !x) -> !x
  %loss = train.reduce_mean %y [0, 1] : (!x) -> tensor<f32>
  train.minimize %loss with sgd {lr = 0.5} : tensor<f32>
  train.return %loss : tensor<f32>
}
