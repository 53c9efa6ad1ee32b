// Every mesh trains as one process does. The saved state includes Adam's moments, so this compares
// the gradients too. Each run takes 12 micro-batches a step, and no size divides by both 2 and 3.

// DEFINE: %{compile} = stepc compile %s -o %t.stepc
// DEFINE: %{train} = stepc-run %t.stepc --data %root/examples/spirals.safetensors --threads 1 \
// DEFINE:   --quiet --timeout 30 --steps 3
// DEFINE: %{compare} = python %root/tests/cases/tensors.py compare

// RUN: %{compile} --accumulate 12
// RUN: %{train} --save %t.one --results %t.loss
// RUN: %{train} --state %t.one --save %t.resumed

// RUN: %{compile} --accumulate 12 --stages 2
// RUN: mpiexec -n 2 %{train} --save %t.2 --results %t.2.loss
// RUN: %{compile} --accumulate 12 --stages 2 --schedule f-then-b
// RUN: mpiexec -n 2 %{train} --save %t.2f
// RUN: %{compile} --accumulate 12 --stages 4
// RUN: mpiexec -n 4 %{train} --save %t.4 --results %t.4.loss
// RUN: %{compile} --accumulate 12 --stages 4 --schedule f-then-b
// RUN: mpiexec -n 4 %{train} --save %t.4f
// RUN: %{compile} --accumulate 6 --stages 2 --ranks 4
// RUN: mpiexec -n 4 %{train} --save %t.2x2
// RUN: %{compile} --accumulate 6 --ranks 2 --shard-optimizer
// RUN: mpiexec -n 2 %{train} --save %t.s2

// Each of these also resumes from what another mesh saved.
// RUN: %{compile} --accumulate 4 --ranks 3 --shard-optimizer
// RUN: mpiexec -n 3 %{train} --save %t.s3
// RUN: mpiexec -n 3 %{train} --state %t.4 --save %t.s3.resumed
// RUN: %{compile} --accumulate 6 --stages 2 --ranks 4 --schedule f-then-b --shard-optimizer
// RUN: mpiexec -n 4 %{train} --save %t.2xs2 --results %t.2xs2.loss
// RUN: mpiexec -n 4 %{train} --state %t.s3 --save %t.2xs2.resumed

// RUN: %{compare} %t.one %t.2 %t.2f %t.4 %t.4f %t.2x2 %t.s2 %t.s3 %t.2xs2
// RUN: %{compare} %t.loss %t.2.loss %t.4.loss %t.2xs2.loss
// RUN: %{compare} %t.resumed %t.s3.resumed %t.2xs2.resumed
// RUN: not %{compare} %t.one %t.resumed

!points = tensor<4x2xf32>
!x = tensor<4x7xf32>
!square = tensor<7x7xf32>
!logits = tensor<4x3xf32>

train.state parameter @in : tensor<7x2xf32> = #train.normal<1.0>
train.state parameter @bias : tensor<7xf32> = #train.normal<1.0>
train.state parameter @tied : !square = #train.normal<0.4>
train.state parameter @second : !square = #train.normal<0.4>
train.state parameter @third : !square = #train.normal<0.4>
train.state parameter @out : tensor<3x7xf32> = #train.normal<0.4>

train.step @train(%points: !points, %labels: tensor<4xi64>) {
  %in = train.read @in : tensor<7x2xf32>
  %bias = train.read @bias : tensor<7xf32>
  %tied = train.read @tied : !square
  %second = train.read @second : !square
  %third = train.read @third : !square
  %out = train.read @out : tensor<3x7xf32>

  %x0 = train.linear %points, %in, %bias : (!points, tensor<7x2xf32>, tensor<7xf32>) -> !x
  %h1 = train.linear %x0, %tied : (!x, !square) -> !x
  %x1 = train.gelu %h1 : !x
  %h2 = train.linear %x1, %second : (!x, !square) -> !x
  %x2 = train.gelu %h2 : !x
  %h3 = train.linear %x2, %third : (!x, !square) -> !x
  %x3 = train.gelu %h3 : !x
  %h4 = train.linear %x3, %tied : (!x, !square) -> !x
  // This skips the stages between.
  %x4 = train.add %h4, %x0 : !x
  %logits = train.linear %x4, %out : (!x, tensor<3x7xf32>) -> !logits
  %losses = train.cross_entropy %logits, %labels : (!logits, tensor<4xi64>) -> tensor<4xf32>
  %loss = train.reduce_mean %losses [0] : (tensor<4xf32>) -> tensor<f32>

  train.minimize %loss with adamw {lr = 2.0e-2} : tensor<f32>
  train.return %loss : tensor<f32>
}
