// RUN: stepc-opt %s --split-input-file --convert-to-exec --verify-diagnostics

train.step @request(%x: tensor<f32>) {
  // expected-error @+1 {{'train.grad' op cannot be executed; `expand-minimize` and `autodiff` must}}
  %dx = train.grad %x wrt %x : tensor<f32>, tensor<f32>
  train.return %dx : tensor<f32>
}

// -----

train.state parameter @w : tensor<f32>
train.step @minimize() {
  %w = train.read @w : tensor<f32>
  // expected-error @+1 {{'train.minimize' op cannot be executed}}
  train.minimize %w with sgd {} : tensor<f32>
  train.return
}
