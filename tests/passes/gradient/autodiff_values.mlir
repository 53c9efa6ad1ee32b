// Gradients that finite differences cannot check, against values worked out by hand.
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-interpret | FileCheck %s

// The loss is Σ x³. Folding the reshapes must not lead the second gradient around x.
// CHECK-LABEL: of @second_order
// CHECK-NEXT: result 0 = [3, 12]
// CHECK-NEXT: result 1 = [6, 12]
train.step @second_order() {
  %flat = train.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %x = train.reshape %flat : (tensor<2xf32>) -> tensor<1x1x2xf32>
  %square = train.mul %x, %x : tensor<1x1x2xf32>
  %row = train.reshape %square : (tensor<1x1x2xf32>) -> tensor<1x2xf32>
  %cubes = train.linear %x, %row : (tensor<1x1x2xf32>, tensor<1x2xf32>) -> tensor<1x1x1xf32>
  %loss = train.reshape %cubes : (tensor<1x1x1xf32>) -> tensor<f32>
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<1x1x2xf32>
  %total = train.reduce_sum %dx [0, 1, 2] : (tensor<1x1x2xf32>) -> tensor<f32>
  %ddx = train.grad %total wrt %x : tensor<f32>, tensor<1x1x2xf32>
  train.return %dx, %ddx : tensor<1x1x2xf32>, tensor<1x1x2xf32>
}

// -----

// The gradient of x w is x, summed in f32 and cast back to w's type.
// CHECK-LABEL: of @mixed_precision
// CHECK-NEXT: result 0 = [4096]
train.step @mixed_precision() {
  %w = train.constant dense<1.0> : tensor<f32>
  %x = train.constant dense<1.0> : tensor<4096xf16>
  %narrow = train.cast %w : (tensor<f32>) -> tensor<f16>
  %y = train.mul %x, %narrow : (tensor<4096xf16>, tensor<f16>) -> tensor<4096xf16>
  %loss = train.reduce_sum %y [0] : (tensor<4096xf16>) -> tensor<f16>
  %dw = train.grad %loss wrt %w : tensor<f16>, tensor<f32>
  train.return %dw : tensor<f32>
}

// -----

// At a kink, PyTorch gives 0 for relu and abs, and shares max between its operands.
// CHECK-LABEL: of @kinks
// CHECK-NEXT: result 0 = [0.5]
train.step @kinks() {
  %x = train.constant dense<0.0> : tensor<f32>
  %zero = train.constant dense<0.0> : tensor<f32>
  %a = train.relu %x : tensor<f32>
  %b = train.abs %x : tensor<f32>
  %c = train.max %x, %zero : tensor<f32>
  %both = train.add %a, %b : tensor<f32>
  %loss = train.add %both, %c : tensor<f32>
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<f32>
  train.return %dx : tensor<f32>
}

// -----

// Each micro-batch's gradient is 2 w x, through an op outside the loop.
// CHECK-LABEL: of @in_a_loop
// CHECK-NEXT: result 0 = [6, 12]
train.step @in_a_loop() {
  %w = train.constant dense<3.0> : tensor<f32>
  %x = train.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %square = train.mul %w, %w : tensor<f32>
  %each = train.micro_batches 2 () : () -> tensor<2xf32> {
    %piece = train.micro_batch %x : (tensor<2xf32>) -> tensor<f32>
    %loss = train.mul %square, %piece : tensor<f32>
    %dw = train.grad %loss wrt %w : tensor<f32>, tensor<f32>
    train.yield %dw : tensor<f32>
  }
  train.return %each : tensor<2xf32>
}
