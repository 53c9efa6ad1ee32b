// Gathers and scatters that stepc makes itself must not become faults if indices are checked later.
// RUN: stepc-opt %s --split-input-file --autodiff --decompose --check-indices \
// RUN:   | stepc-interpret --input i=1,-100,3 | FileCheck %s --implicit-check-not fault

// A label that is out of range is still one.
// RUN: stepc-opt %s --split-input-file --autodiff --decompose --check-indices \
// RUN:   | stepc-interpret --input i=1,-100,4 | FileCheck %s --check-prefix WRONG
// WRONG: fault: {{.*}} 4 is out of range

// CHECK-LABEL: @ignored_label
// CHECK-NEXT: result 0 = [2.772589]
// CHECK-NEXT: result 1 = [0.25, -0.75, 0.25, 0.25, {{-?0, -?0, -?0, -?0}}, 0.25, 0.25, 0.25, -0.75]
train.state parameter @logits : tensor<3x4xf32> = dense<0.0>
train.step @ignored_label(%i: tensor<3xi64>) {
  %logits = train.read @logits : tensor<3x4xf32>
  %losses = train.cross_entropy %logits, %i ignore_index -100
      : (tensor<3x4xf32>, tensor<3xi64>) -> tensor<3xf32>
  %loss = train.reduce_sum %losses [0] : (tensor<3xf32>) -> tensor<f32>
  %gradient = train.grad %loss wrt %logits : tensor<f32>, tensor<3x4xf32>
  train.return %loss, %gradient : tensor<f32>, tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @moves
train.step @moves(%i: tensor<3xi64>, %x: tensor<3xf32>, %padding: tensor<f32>) {
  %spread = train.pad %x with %padding axis 0 start 2 step 2
      : (tensor<3xf32>, tensor<f32>) -> tensor<11xf32>
  %reversed = train.reverse %spread axis 0 : (tensor<11xf32>) -> tensor<11xf32>
  %running = train.cumsum %reversed axis 0 : tensor<11xf32>
  %middle = train.slice %running axis 0 start 3 step 2 : (tensor<11xf32>) -> tensor<3xf32>
  %top, %places = train.topk %middle axis 0 : (tensor<3xf32>) -> (tensor<2xf32>, tensor<2xi64>)
  %loss = train.reduce_sum %top [0] : (tensor<2xf32>) -> tensor<f32>
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<3xf32>
  train.return %loss, %dx : tensor<f32>, tensor<3xf32>
}
