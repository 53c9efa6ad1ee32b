// RUN: stepc-opt %s -split-input-file -expand-minimize | FileCheck %s \
// RUN:     --implicit-check-not=train.state --implicit-check-not=train.commit
// RUN: stepc-opt %s -split-input-file -expand-minimize -autodiff | stepc-interpret -steps=2 \
// RUN:     | FileCheck %s --check-prefix=VALUE

// CHECK: train.state parameter @w
// CHECK: train.state setting @optimizer.lr : tensor<f64> = dense<1.000000e-01>
// CHECK: train.state setting @optimizer.beta1 : tensor<f64> = dense<9.000000e-01>
// CHECK: train.state setting @optimizer.beta2
// CHECK: train.state setting @optimizer.eps
// CHECK: train.state setting @optimizer.weight_decay
// CHECK: train.state optimizer @w.exp_avg : tensor<f32> = dense<0.000000e+00>
// CHECK: train.state optimizer @w.exp_avg_sq :
// CHECK: train.state optimizer @w.step :
// CHECK: %[[NEW:.*]], %{{.*}}, %{{.*}}, %{{.*}} = train.adamw
// CHECK: train.commit @w = %[[NEW]]
// CHECK: train.commit @w.exp_avg =
// CHECK: train.commit @w.exp_avg_sq =
// CHECK: train.commit @w.step =
// With a gradient of 1, each step gives 0.999 w - 0.1.
// VALUE-LABEL: step 2 of @adamw
// VALUE: state w = [0.798101]
train.state parameter @w : tensor<f32> = dense<1.0>
train.step @adamw() {
  %w = train.read @w : tensor<f32>
  train.minimize %w with adamw {lr = 0.1} : tensor<f32>
  train.return
}

// -----

// The loss is w², through two reads. Only w is trained.
// CHECK-COUNT-4: train.state {{parameter|buffer}}
// CHECK-COUNT-3: train.state setting
// CHECK: train.state optimizer @w.momentum_buffer
// CHECK: %[[G:.*]]:2 = train.grad
// CHECK: train.add %[[G]]#0, %[[G]]#1
// CHECK: train.commit @w =
// CHECK: train.commit @w.momentum_buffer =
// The velocity is 2, and then 0.5 * 2 + 1.6.
// VALUE-LABEL: step 2 of @momentum
// VALUE: state w = [0.54]
train.state parameter @w : tensor<f32> = dense<1.0>
train.state parameter @frozen : tensor<f32> = dense<1.0>
train.state parameter @unused : tensor<f32>
train.state buffer @scale : tensor<f32> = dense<1.0>
train.step @momentum() {
  %first = train.read @w : tensor<f32>
  %second = train.read @w : tensor<f32>
  %frozen = train.read @frozen : tensor<f32>
  %unused = train.read @unused : tensor<f32>
  %scale = train.read @scale : tensor<f32>
  %fixed = train.stop_gradient %frozen : tensor<f32>
  %a = train.mul %first, %fixed : tensor<f32>
  %b = train.mul %second, %scale : tensor<f32>
  %loss = train.mul %a, %b : tensor<f32>
  train.minimize %loss with sgd {lr = 0.1, momentum = 0.5} : tensor<f32>
  train.return %unused : tensor<f32>
}
