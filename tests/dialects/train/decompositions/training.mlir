// Each decomposition against its op's reference semantics.
// RUN: stepc-opt %s -split-input-file -decompose | stepc-compare %s -

train.step @adamw_f64(%w: tensor<2x3xf64>, %dw: tensor<2x3xf64>, %m: tensor<2x3xf64>,
    %x: tensor<2x3xf64>) {
  %v = train.mul %x, %x : tensor<2x3xf64>
  %t = train.constant dense<2.0> : tensor<f32>
  %lr = train.constant dense<0.5> : tensor<f64>
  %b1 = train.constant dense<0.8> : tensor<f64>
  %b2 = train.constant dense<0.9> : tensor<f64>
  %eps = train.constant dense<0.1> : tensor<f64>
  %wd = train.constant dense<0.3> : tensor<f64>
  %w1, %m1, %v1, %t1 = train.adamw %w, %dw moments %m, %v count %t lr %lr betas %b1,
      %b2 eps %eps weight_decay %wd : tensor<2x3xf64>, tensor<f32>, tensor<f64>
  train.return %w1, %m1, %v1, %t1 : tensor<2x3xf64>, tensor<2x3xf64>, tensor<2x3xf64>, tensor<f32>
}

// -----

train.step @adamw_f32(%w: tensor<2x3xf32>, %dw: tensor<2x3xf32>, %m: tensor<2x3xf32>,
    %x: tensor<2x3xf32>) {
  %v = train.mul %x, %x : tensor<2x3xf32>
  %t = train.constant dense<2.0> : tensor<f32>
  %lr = train.constant dense<0.5> : tensor<f64>
  %b1 = train.constant dense<0.8> : tensor<f64>
  %b2 = train.constant dense<0.9> : tensor<f64>
  %eps = train.constant dense<0.1> : tensor<f64>
  %wd = train.constant dense<0.3> : tensor<f64>
  %w1, %m1, %v1, %t1 = train.adamw %w, %dw moments %m, %v count %t lr %lr betas %b1,
      %b2 eps %eps weight_decay %wd : tensor<2x3xf32>, tensor<f32>, tensor<f64>
  train.return %w1, %m1, %v1, %t1 : tensor<2x3xf32>, tensor<2x3xf32>, tensor<2x3xf32>, tensor<f32>
}

// -----

train.step @adamw_bf16(%w: tensor<2x3xbf16>, %dw: tensor<2x3xbf16>, %m: tensor<2x3xbf16>,
    %x: tensor<2x3xbf16>) {
  %v = train.mul %x, %x : tensor<2x3xbf16>
  %t = train.constant dense<2.0> : tensor<f32>
  %lr = train.constant dense<0.5> : tensor<f64>
  %b1 = train.constant dense<0.8> : tensor<f64>
  %b2 = train.constant dense<0.9> : tensor<f64>
  %eps = train.constant dense<0.1> : tensor<f64>
  %wd = train.constant dense<0.3> : tensor<f64>
  %w1, %m1, %v1, %t1 = train.adamw %w, %dw moments %m, %v count %t lr %lr betas %b1,
      %b2 eps %eps weight_decay %wd : tensor<2x3xbf16>, tensor<f32>, tensor<f64>
  train.return %w1, %m1, %v1, %t1
      : tensor<2x3xbf16>, tensor<2x3xbf16>, tensor<2x3xbf16>, tensor<f32>
}

// -----

train.step @sgd(%w: tensor<3xf32>, %dw: tensor<3xf32>, %lr: tensor<f64>, %wd: tensor<f64>) {
  %w1 = train.sgd %w, %dw lr %lr weight_decay %wd
      : (tensor<3xf32>, tensor<3xf32>, tensor<f64>, tensor<f64>) -> tensor<3xf32>
  train.return %w1 : tensor<3xf32>
}

// -----

train.step @dampening(%w: tensor<3xf64>, %dw: tensor<3xf64>, %lr: tensor<f64>, %wd: tensor<f64>,
    %v: tensor<3xf64>, %mu: tensor<f64>, %d: tensor<f64>) {
  %w1, %v1 = train.sgd %w, %dw lr %lr weight_decay %wd velocity %v momentum %mu dampening %d
      : (tensor<3xf64>, tensor<3xf64>, tensor<f64>, tensor<f64>, tensor<3xf64>, tensor<f64>,
          tensor<f64>) -> (tensor<3xf64>, tensor<3xf64>)
  train.return %w1, %v1 : tensor<3xf64>, tensor<3xf64>
}

// -----

train.step @nesterov(%w: tensor<3xf16>, %dw: tensor<3xf16>, %lr: tensor<f64>, %wd: tensor<f64>,
    %v: tensor<3xf16>, %mu: tensor<f64>) {
  %w1, %v1 = train.sgd %w, %dw lr %lr weight_decay %wd velocity %v momentum %mu nesterov
      : (tensor<3xf16>, tensor<3xf16>, tensor<f64>, tensor<f64>, tensor<3xf16>, tensor<f64>)
          -> (tensor<3xf16>, tensor<3xf16>)
  train.return %w1, %v1 : tensor<3xf16>, tensor<3xf16>
}

// -----

train.step @global_norm(%a: tensor<2x3xf32>, %b: tensor<f32>, %c: tensor<0xf32>,
    %d: tensor<5xbf16>) {
  %y = train.global_norm %a, %b, %c, %d
      : (tensor<2x3xf32>, tensor<f32>, tensor<0xf32>, tensor<5xbf16>) -> tensor<f32>
  train.return %y : tensor<f32>
}
