// RUN: stepc-opt %s --split-input-file --recognize-layers > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %s --split-input-file --autodiff > %t.before
// RUN: stepc-opt %t --split-input-file --autodiff | stepc-compare %t.before -

// The argument is itself a sum, which is not multiplied out.
// CHECK-LABEL: @gelu_by_tanh
// CHECK: %[[X:.*]] = train.add %a, %b
// CHECK-NEXT: train.gelu tanh %[[X]]
// CHECK-NEXT: train.reduce_sum
!x = tensor<4x8xf32>
!s = tensor<f32>
train.step @gelu_by_tanh(%a: !x, %b: !x) {
  %x = train.add %a, %b : !x
  %half = train.constant dense<0.5> : !s
  %one = train.constant dense<1.0> : !s
  %three = train.constant dense<3.0> : !s
  %cubic = train.constant dense<0.044715> : !s
  %scale = train.constant dense<0.7978845608> : !s
  %0 = train.mul %x, %half : (!x, !s) -> !x
  %1 = train.pow %x, %three : (!x, !s) -> !x
  %2 = train.mul %1, %cubic : (!x, !s) -> !x
  %3 = train.add %x, %2 : !x
  %4 = train.mul %3, %scale : (!x, !s) -> !x
  %5 = train.tanh %4 : !x
  %6 = train.add %5, %one : (!x, !s) -> !x
  %7 = train.mul %0, %6 : !x
  %loss = train.reduce_sum %7 [0, 1] : (!x) -> !s
  %da = train.grad %loss wrt %a : !s, !x
  train.return %loss, %da : !s, !x
}

// -----

// CHECK-LABEL: @gelu_by_erf
// CHECK-NEXT: %[[Y:.*]] = train.gelu %x
// CHECK-NEXT: train.mul %[[Y]], %gate
!x = tensor<4x8xf32>
!s = tensor<f32>
train.step @gelu_by_erf(%x: !x, %gate: !x) {
  %half = train.constant dense<0.5> : !s
  %root = train.constant dense<1.41421356> : !s
  %0 = train.div %x, %root : (!x, !s) -> !x
  %1 = train.erf %0 : !x
  %2 = train.mul %1, %x : !x
  %3 = train.add %2, %x : !x
  %4 = train.mul %half, %3 : (!s, !x) -> !x
  %5 = train.mul %4, %gate : !x
  train.return %5 : !x
}

// -----

// One has another constant, and a gradient is taken by the inside of the other.
// CHECK-LABEL: @not_gelu
// CHECK-NOT: train.gelu
!x = tensor<4x8xf32>
!s = tensor<f32>
train.step @not_gelu(%x: !x) {
  %half = train.constant dense<0.5> : !s
  %root = train.constant dense<1.41421356> : !s
  %rough = train.constant dense<1.414> : !s
  %0 = train.div %x, %rough : (!x, !s) -> !x
  %1 = train.erf %0 : !x
  %2 = train.mul %1, %x : !x
  %3 = train.add %2, %x : !x
  %4 = train.mul %half, %3 : (!s, !x) -> !x
  %5 = train.div %x, %root : (!x, !s) -> !x
  %6 = train.erf %5 : !x
  %7 = train.mul %6, %x : !x
  %8 = train.add %7, %x : !x
  %9 = train.mul %half, %8 : (!s, !x) -> !x
  %loss = train.reduce_sum %9 [0, 1] : (!x) -> !s
  %inside = train.grad %loss wrt %7 : !s, !x
  train.return %4, %inside : !x, !x
}

// -----

// CHECK-LABEL: @rms_norms
// CHECK: train.rms_norm %x scale %w epsilon {{.*}} {autocast = false}
// CHECK: train.rms_norm %{{[0-9]+}} epsilon
// A mean along another axis is no such norm.
// CHECK: train.reduce_mean %{{.*}} [0]
// CHECK-NOT: train.rms_norm
!x = tensor<4x8xf32>
!r = tensor<4x1xf32>
!c = tensor<1x8xf32>
!s = tensor<f32>
train.step @rms_norms(%x: !x, %w: tensor<8xf32>) {
  %two = train.constant dense<2.0> : !s
  %epsilon = train.constant dense<1.0e-2> : !s
  %0 = train.pow %x, %two : (!x, !s) -> !x
  %1 = train.reduce_mean %0 [1] {autocast = false} : (!x) -> !r
  %2 = train.add %1, %epsilon : (!r, !s) -> !r
  %3 = train.rsqrt %2 : !r
  %4 = train.mul %x, %3 : (!x, !r) -> !x
  %y = train.mul %w, %4 : (tensor<8xf32>, !x) -> !x
  %5 = train.mul %y, %y : !x
  %6 = train.reduce_mean %5 [1] : (!x) -> !r
  %7 = train.add %epsilon, %6 : (!s, !r) -> !r
  %8 = train.sqrt %7 : !r
  %z = train.div %y, %8 : (!x, !r) -> !x
  %9 = train.mul %z, %z : !x
  %10 = train.reduce_mean %9 [0] : (!x) -> !c
  %11 = train.add %10, %epsilon : (!c, !s) -> !c
  %12 = train.rsqrt %11 : !c
  %13 = train.mul %z, %12 : (!x, !c) -> !x
  %loss = train.reduce_sum %13 [0, 1] : (!x) -> !s
  %dx, %dw = train.grad %loss wrt %x, %w : !s, !x, tensor<8xf32>
  train.return %loss, %dx, %dw : !s, !x, tensor<8xf32>
}

// -----

// CHECK-LABEL: @grouped_queries
// CHECK: train.attention {{.*}} : (tensor<2x6x5x4xf32>, tensor<2x2x5x4xf32>, tensor<2x2x5x4xf32>)
// Heads that repeat in turn, and not in runs, are other groups.
// CHECK: train.attention {{.*}} : (tensor<2x6x5x4xf32>, tensor<2x6x5x4xf32>, tensor<2x6x5x4xf32>)
!q = tensor<2x6x5x4xf32>
!k = tensor<2x2x1x5x4xf32>
!t = tensor<2x1x2x5x4xf32>
train.step @grouped_queries(%q: !q, %k: !k, %t: !t) {
  %0 = train.broadcast %k : (!k) -> tensor<2x2x3x5x4xf32>
  %1 = train.reshape %0 : (tensor<2x2x3x5x4xf32>) -> !q
  %2 = train.attention %q, %1, %1 scale 0.5 causal : (!q, !q, !q) -> !q
  %3 = train.broadcast %t : (!t) -> tensor<2x3x2x5x4xf32>
  %4 = train.reshape %3 : (tensor<2x3x2x5x4xf32>) -> !q
  %5 = train.attention %2, %4, %4 scale 0.5 : (!q, !q, !q) -> !q
  %loss = train.reduce_sum %5 [0, 1, 2, 3] : (!q) -> tensor<f32>
  %dq, %dk = train.grad %loss wrt %q, %k : tensor<f32>, !q, !k
  train.return %loss, %dq, %dk : tensor<f32>, !q, !k
}

// -----

// CHECK-LABEL: @masks
// CHECK: train.attention %x, %x, %x scale 0.5 causal :
// CHECK: train.attention %x, %x, %x scale 0.5 :
// CHECK-COUNT-3: train.attention %x, %x, %x scale 0.5 mask
// CHECK: train.attention %x, %x, %x scale 0.5 causal :
!x = tensor<2x5x4xf32>
!m = tensor<5x5xi1>
!row = tensor<1x5xi1>
train.step @masks(%x: !x, %given: !m) {
  %rows = train.iota : tensor<5x1xi64>
  %columns = train.iota : tensor<5xi64>
  %causal = train.compare le %columns, %rows : (tensor<5xi64>, tensor<5x1xi64>) -> !m
  %open = train.constant dense<0.0> : tensor<5xf32>
  %strict = train.compare lt %columns, %rows : (tensor<5xi64>, tensor<5x1xi64>) -> !m
  %first = train.constant dense<[[true, false, false, false, false]]> : !row
  %again = train.compare le %columns, %rows : (tensor<5xi64>, tensor<5x1xi64>) -> !m
  %padded = train.and %again, %given : !m
  %0 = train.attention %x, %x, %x scale 0.5 mask %causal : (!x, !x, !x, !m) -> !x
  %1 = train.attention %x, %x, %x scale 0.5 mask %open : (!x, !x, !x, tensor<5xf32>) -> !x
  %2 = train.attention %x, %x, %x scale 0.5 mask %strict : (!x, !x, !x, !m) -> !x
  %3 = train.attention %x, %x, %x scale 0.5 mask %first : (!x, !x, !x, !row) -> !x
  %4 = train.attention %x, %x, %x scale 0.5 mask %padded : (!x, !x, !x, !m) -> !x
  %5 = train.attention %x, %x, %x scale 0.5 mask %again : (!x, !x, !x, !m) -> !x
  train.return %0, %1, %2, %3, %4, %5 : !x, !x, !x, !x, !x, !x
}
