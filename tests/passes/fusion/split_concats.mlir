// RUN: stepc-opt %s --split-input-file --split-concats > %t
// RUN: FileCheck %s < %t --implicit-check-not train.concat
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --stepc-pipeline | stepc-compare %s -

// A weighted sum over a stack needs no stack, and its sum along another axis joins only the sums.
// CHECK-LABEL: @stack
// CHECK-COUNT-2: train.mul {{.*}} -> tensor<3x4x1xf32>
// CHECK: train.add
// CHECK: train.concat {{.*}} -> tensor<3x1x2xf32>
train.step @stack(%a: tensor<3x4x1xf32>, %b: tensor<3x4x1xf32>, %gate: tensor<3x1x2xf32>) {
  %stack = train.concat %a, %b axis 2 : (tensor<3x4x1xf32>, tensor<3x4x1xf32>) -> tensor<3x4x2xf32>
  %terms = train.mul %stack, %gate : (tensor<3x4x2xf32>, tensor<3x1x2xf32>) -> tensor<3x4x2xf32>
  %y = train.reduce_sum %terms [2] : (tensor<3x4x2xf32>) -> tensor<3x4xf32>
  %each = train.reduce_sum %stack [1] : (tensor<3x4x2xf32>) -> tensor<3x2xf32>
  train.return %y, %each : tensor<3x4xf32>, tensor<3x2xf32>
}

// -----

// The halves of a rotary embedding are joined only at the end.
// CHECK-LABEL: @rotary
// CHECK: %[[Y:.+]] = train.concat
// CHECK-NEXT: train.return %[[Y]]
train.step @rotary(%x: tensor<3x4xf32>, %sin: tensor<4xf32>, %scale: tensor<3x1xf32>) {
  %low = train.slice %x axis 1 start 0 : (tensor<3x4xf32>) -> tensor<3x2xf32>
  %high = train.slice %x axis 1 start 2 : (tensor<3x4xf32>) -> tensor<3x2xf32>
  %minus = train.neg %high : tensor<3x2xf32>
  %turned = train.concat %minus, %low axis 1 : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x4xf32>
  %term = train.mul %turned, %sin : (tensor<3x4xf32>, tensor<4xf32>) -> tensor<3x4xf32>
  %sum = train.add %x, %term : tensor<3x4xf32>
  %y = train.mul %sum, %scale : (tensor<3x4xf32>, tensor<3x1xf32>) -> tensor<3x4xf32>
  train.return %y : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @only_sliced
// CHECK-COUNT-2: train.mul {{.*}} : tensor<3x1xf32>
// CHECK-NEXT: train.return
train.step @only_sliced(%x: tensor<3x1xf32>, %y: tensor<3x2xf32>) {
  %both = train.mul %x, %y : (tensor<3x1xf32>, tensor<3x2xf32>) -> tensor<3x2xf32>
  %first = train.slice %both axis 1 start 0 : (tensor<3x2xf32>) -> tensor<3x1xf32>
  %second = train.slice %both axis 1 start 1 : (tensor<3x2xf32>) -> tensor<3x1xf32>
  train.return %second, %first : tensor<3x1xf32>, tensor<3x1xf32>
}

// -----

// The parts do not spread past a value with two users.
// CHECK-LABEL: @residual
// CHECK-COUNT-2: train.neg
// CHECK-NEXT: train.concat
// CHECK-NEXT: train.exp
train.step @residual(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  %joined = train.concat %a, %b axis 0 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  %x = train.neg %joined : tensor<4xf32>
  %e = train.exp %x : tensor<4xf32>
  %y = train.add %x, %e : tensor<4xf32>
  train.return %y : tensor<4xf32>
}

// -----

// Unequal parts, another axis, a user that needs the whole, and one that repeats it.
// CHECK-LABEL: @left_alone
// CHECK-COUNT-4: train.concat
// CHECK-NEXT: train.neg
train.step @left_alone(%a: tensor<1x2xf32>, %b: tensor<1x3xf32>, %tall: tensor<3x4xf32>) {
  %unequal = train.concat %a, %b axis 1 : (tensor<1x2xf32>, tensor<1x3xf32>) -> tensor<1x5xf32>
  %rows = train.concat %a, %a axis 0 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  %whole = train.concat %b, %b axis 1 : (tensor<1x3xf32>, tensor<1x3xf32>) -> tensor<1x6xf32>
  %short = train.concat %a, %a axis 1 : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x4xf32>
  %p = train.neg %unequal : tensor<1x5xf32>
  %q = train.neg %rows : tensor<2x2xf32>
  %r = train.neg %whole : tensor<1x6xf32>
  %s = train.add %short, %tall : (tensor<1x4xf32>, tensor<3x4xf32>) -> tensor<3x4xf32>
  train.return %p, %q, %r, %whole, %s
      : tensor<1x5xf32>, tensor<2x2xf32>, tensor<1x6xf32>, tensor<1x6xf32>, tensor<3x4xf32>
}
