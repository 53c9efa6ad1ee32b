// RUN: stepc-opt %s --split-input-file --autodiff > %t.before
// RUN: stepc-opt %t.before --split-input-file --block-attention --convert-to-exec --elide-copies \
// RUN:   --plan-memory --verify-schedule > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %t.before %t

// Heads are read from one projection and their gradients written into one, with no copy.
// CHECK-LABEL: exec.program @heads
// CHECK-NOT: exec.{{copy|matmul}}
// CHECK: exec.attention {{.*}} causal mask %seen dropout 0.25 key %key into
// CHECK-NOT: exec.{{copy|matmul}}
// CHECK: exec.attention_grad
// CHECK-NOT: exec.{{copy|matmul}}
!all = tensor<2x5x12x4xf32>
!part = tensor<2x5x4x4xf32>
!h = tensor<2x4x5x4xf32>
train.step @heads(%qkv: !all, %seen: tensor<2x1x1x5xi1>, %key: tensor<i64>) {
  %parts:3 = train.split %qkv axis 2 : (!all) -> (!part, !part, !part)
  %q = train.transpose %parts#0 [0, 2, 1, 3] : (!part) -> !h
  %k = train.transpose %parts#1 [0, 2, 1, 3] : (!part) -> !h
  %v = train.transpose %parts#2 [0, 2, 1, 3] : (!part) -> !h
  %y = train.attention %q, %k, %v scale 0.5 causal mask %seen dropout 0.25 key %key
      : (!h, !h, !h, tensor<2x1x1x5xi1>, tensor<i64>) -> !h
  %squares = train.mul %y, %y : !h
  %loss = train.reduce_sum %squares [0, 1, 2, 3] : (!h) -> tensor<f32>
  %gradient = train.grad %loss wrt %qkv : tensor<f32>, !all
  train.return %gradient : !all
}

// -----

// CHECK-LABEL: exec.program @strided
// CHECK-COUNT-2: exec.copy
// CHECK: exec.attention
!x = tensor<4x4xf32>
train.step @strided(%x: !x, %bias: tensor<4x1xf32>) {
  %k = train.transpose %x [1, 0] : (!x) -> !x
  %y = train.attention %x, %k, %x scale 0.5 mask %bias : (!x, !x, !x, tensor<4x1xf32>) -> !x
  train.return %y : !x
}

// -----

// CHECK-LABEL: exec.program @left_alone
// CHECK-NOT: exec.attention
!x = tensor<4x4xf32>
!d = tensor<4x4xf64>
train.step @left_alone(%x: !x, %bias: !x, %wide: !d) {
  %y = train.attention %x, %x, %x scale 0.5 mask %bias : (!x, !x, !x, !x) -> !x
  %loss = train.reduce_sum %y [0, 1] : (!x) -> tensor<f32>
  %gradient = train.grad %loss wrt %bias : tensor<f32>, !x
  %z = train.attention %wide, %wide, %wide scale 0.5 : (!d, !d, !d) -> !d
  train.return %loss, %gradient, %z : tensor<f32>, !x, !d
}
