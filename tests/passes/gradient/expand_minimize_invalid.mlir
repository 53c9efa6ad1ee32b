// RUN: stepc-opt %s -split-input-file -expand-minimize -verify-diagnostics

train.state buffer @w : tensor<f32>
train.step @no_parameter() {
  %w = train.read @w : tensor<f32>
  // expected-error @+1 {{has a loss that depends on no parameter}}
  train.minimize %w with sgd {} : tensor<f32>
  train.return
}

// -----

train.state parameter @w : tensor<f32>
train.step @committed() {
  %w = train.read @w : tensor<f32>
  // expected-note @+1 {{the step already commits it here}}
  train.commit @w = %w : tensor<f32>
  // expected-error @+1 {{cannot update @w}}
  train.minimize %w with sgd {} : tensor<f32>
  train.return
}

// -----

train.state parameter @w : tensor<f32>
// expected-note @+1 {{that name is taken here}}
train.state buffer @w.step : tensor<f32>
train.step @clash() {
  %w = train.read @w : tensor<f32>
  // expected-error @+1 {{needs to declare @w.step}}
  train.minimize %w with adamw {} : tensor<f32>
  train.return
}

// -----

train.state parameter @w : tensor<f32>
train.step @fast() {
  %w = train.read @w : tensor<f32>
  // expected-note @+1 {{it has another value here}}
  train.minimize %w with sgd {lr = 0.5} : tensor<f32>
  train.return
}
train.step @slow() {
  %w = train.read @w : tensor<f32>
  // expected-error @+1 {{needs to declare @optimizer.lr}}
  train.minimize %w with sgd {lr = 0.1} : tensor<f32>
  train.return
}

// -----

train.state parameter @w : tensor<f32>
train.step @read_in_a_loop() {
  %loss = train.micro_batches 1 () : () -> tensor<f32> {
    // expected-error @+1 {{is in a loop, so its parameter cannot be trained}}
    %w = train.read @w : tensor<f32>
    train.yield %w : tensor<f32>
  }
  train.minimize %loss with sgd {} : tensor<f32>
  train.return
}
