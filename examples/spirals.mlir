// A small classifier that learns which of three spirals a point lies on. No Python is needed:
//
//   stepc compile examples/spirals.mlir -o spirals.stepc
//   stepc-run spirals.stepc --data examples/spirals.safetensors --steps 2000

!points = tensor<64x2xf32>
!hidden = tensor<64x32xf32>
!logits = tensor<64x3xf32>

train.state parameter @w1 : tensor<32x2xf32> = #train.normal<2.0>
train.state parameter @b1 : tensor<32xf32> = #train.normal<1.0>
train.state parameter @w2 : tensor<3x32xf32> = #train.normal<0.1>

train.step @train(%points: !points, %labels: tensor<64xi64>) {
  %w1 = train.read @w1 : tensor<32x2xf32>
  %b1 = train.read @b1 : tensor<32xf32>
  %w2 = train.read @w2 : tensor<3x32xf32>

  %h = train.linear %points, %w1, %b1 : (!points, tensor<32x2xf32>, tensor<32xf32>) -> !hidden
  %a = train.gelu %h : !hidden
  %logits = train.linear %a, %w2 : (!hidden, tensor<3x32xf32>) -> !logits
  %losses = train.cross_entropy %logits, %labels : (!logits, tensor<64xi64>) -> tensor<64xf32>
  %loss = train.reduce_mean %losses [0] : (tensor<64xf32>) -> tensor<f32>

  train.minimize %loss with adamw {lr = 2.0e-2} : tensor<f32>
  train.return %loss : tensor<f32>
}
