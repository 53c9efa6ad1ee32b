// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: export STEPC_CACHE_DIR=%t/cache

// RUN: env STEPC_COMPILE_COSTS=1 stepc compile %s -o metered.stepc 2>&1 | FileCheck %s
// CHECK: remark: parse took {{[0-9.]+}} ms, with a peak so far of {{[0-9.]+}} MiB
// CHECK: remark: autodiff took
// CHECK: remark: plan-memory took
// CHECK: remark: finish took

// They are off by default, and leave no trace in the artifact.
// RUN: rm -r cache && stepc compile %s -o plain.stepc 2>&1 | not grep took
// RUN: cmp metered.stepc plain.stepc

train.step @train(%x: tensor<4xf32>) {
  %y = train.neg %x : tensor<4xf32>
  train.return %y : tensor<4xf32>
}
