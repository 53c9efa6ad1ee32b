// RUN: stepc-opt %s -expand-minimize | FileCheck %s --implicit-check-not=train.state

// Two steps share their settings, and sgd without a momentum has no other state.
// CHECK: train.state parameter @w
// CHECK: train.state setting @optimizer.lr
// CHECK: train.state setting @optimizer.weight_decay
// CHECK-COUNT-2: train.commit @w
train.state parameter @w : tensor<f32>
train.step @first() {
  %w = train.read @w : tensor<f32>
  train.minimize %w with sgd {lr = 1} : tensor<f32>
  train.return
}
train.step @second() {
  %w = train.read @w : tensor<f32>
  train.minimize %w with sgd {lr = 1.0} : tensor<f32>
  train.return
}
