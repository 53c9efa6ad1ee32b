// An FP8 layer that does not depend on the batch runs once, though both stages use its result.
// RUN: stepc-opt %s --stepc-pipeline='fp8=delayed fp8-history=4' > %t.whole
// RUN: stepc-opt %s --stepc-pipeline='fp8=delayed fp8-history=4 stages=2' | stepc-compare %t.whole -

!m = tensor<16x16xf32>
train.state parameter @a : !m
train.state parameter @b : !m
train.step @step(%x: !m) {
  %a = train.read @a : !m
  %b = train.read @b : !m
  %bias = train.linear %a, %b : (!m, !m) -> !m
  %0 = train.add %x, %bias : !m
  %1 = train.next_stage %0 : !m
  %2 = train.mul %1, %bias : !m
  %loss = train.reduce_mean %2 [0, 1] : (!m) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0e-1} : tensor<f32>
  train.return %loss : tensor<f32>
}
