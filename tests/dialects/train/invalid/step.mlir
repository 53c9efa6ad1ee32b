// RUN: stepc-opt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{axis "data" cannot have size 0}}
train.mesh data = 0

// -----

// expected-error @+1 {{names the axis "data" twice}}
train.mesh data = 2, data = 2

// -----

// expected-error @+1 {{has more than 1048576 ranks}}
train.mesh a = 1024, b = 1025

// -----

// expected-error @+1 {{has 1 names and 0 sizes}}
"train.mesh"() {names = ["a"], sizes = array<i64>} : () -> ()

// -----

// expected-note @+1 {{the first is here}}
train.mesh data = 2
// expected-error @+1 {{is the module's second mesh}}
train.mesh model = 2

// -----

// expected-error @+1 {{must hold floats, not 'i32'}}
train.state parameter @w : tensor<2xi32>

// -----

// expected-error @+1 {{does not fit 'tensor<2xi32>'}}
train.state buffer @b : tensor<2xi32> = #train.normal<1>

// -----

// expected-error @+1 {{a deviation must be finite and at least 0}}
train.state buffer @b : tensor<2xf32> = #train.normal<-1>

// -----

// expected-error @+1 {{does not fit 'tensor<2xf32>'}}
"train.state"() {kind = 1 : i32, sym_name = "b", type = tensor<2xf32>,
                 initial = dense<0.0> : tensor<3xf32>} : () -> ()

// -----

train.step @unknown_state() {
  // expected-error @+1 {{@w is not a state}}
  %w = train.read @w : tensor<2xf32>
  train.return
}

// -----

// expected-note @+1 {{it is declared as 'tensor<2xf32>'}}
train.state buffer @b : tensor<2xf32>
train.step @wrong_type(%x: tensor<3xf32>) {
  // expected-error @+1 {{uses @b as 'tensor<3xf32>'}}
  train.commit @b = %x : tensor<3xf32>
  train.return
}

// -----

train.state buffer @b : tensor<2xf32>
train.step @two_commits(%x: tensor<2xf32>) {
  // expected-note @+1 {{it is first committed here}}
  train.commit @b = %x : tensor<2xf32>
  // expected-error @+1 {{commits @b a second time}}
  train.commit @b = %x : tensor<2xf32>
  train.return
}

// -----

// expected-error @+1 {{input "x" must be a tensor}}
train.step @dynamic(%x: tensor<?xf32>) {
  train.return
}

// -----

// expected-error @+1 {{input "x" must be a tensor}}
train.step @encoded(%x: tensor<2xf32, "sparse">) {
  train.return
}

// -----

// expected-error @+1 {{has two inputs named "arg0"}}
train.step @clash(%0: tensor<f32>, %arg0: tensor<f32>) {
  train.return
}

// -----

// expected-error @+1 {{has 0 inputs but 1 names}}
"train.step"() ({
  train.return
}) {sym_name = "s", input_names = ["x"]} : () -> ()

// -----

// expected-error @+1 {{"a b" is not a valid input name}}
"train.step"() ({
^bb0(%x: tensor<f32>):
  train.return
}) {sym_name = "s", input_names = ["a b"]} : () -> ()

// -----

train.step @foreign(%x: tensor<f32>) {
  // expected-error @+1 {{cannot be in a step, which holds only train ops}}
  %y = builtin.unrealized_conversion_cast %x : tensor<f32> to tensor<i32>
  train.return
}

// -----

train.step @yield() {
  // expected-error @+1 {{must be in a kernel or a loop over micro-batches}}
  train.yield
}

// -----

// expected-error @+1 {{failed to verify that it is in a step or a kernel}}
%cycle = train.reshape %cycle : (tensor<2xf32>) -> tensor<2xf32>
