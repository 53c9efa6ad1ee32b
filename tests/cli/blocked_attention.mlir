// RUN: not stepc compile %s --target sm_90 -o %t.stepc 2>&1 | FileCheck %s

!x = tensor<4x4xf32>
train.step @attend(%x: !x) {
  // CHECK: blocked_attention.mlir:[[@LINE+1]]:{{.*}} only a CPU can run blocked attention
  %y = train.attention %x, %x, %x scale 0.5 blocked : (!x, !x, !x) -> !x
  train.return %y : !x
}
