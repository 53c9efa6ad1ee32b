// RUN: rm -rf %t && split-file --leading-lines %s %t
// DEFINE: %{refuses} = sh -c '"$@" 2>&1; test $? = 1' - stepc check

// RUN: stepc check %root/examples/spirals.mlir --ranks 2 --accumulate 2 | FileCheck %s
// CHECK: expand-minimize runs, and is the reference from here on
// CHECK: recognize-layers changes nothing
// CHECK: autodiff runs, but gave the reference its gradients too
// CHECK: guard-state keeps the result
// CHECK: fuse-allreduce keeps the result
// CHECK: plan-memory keeps the result

// RUN: stepc check %root/examples/spirals.mlir --amp bf16 --ranks 2 --accumulate 2 \
// RUN:   --amp-gradients low | FileCheck %s
// RUN: stepc check %root/examples/spirals.mlir --amp f16 --ranks 2 | FileCheck %s
// RUN: stepc check %root/examples/spirals.mlir --ranks 4 --stages 2 --shard-optimizer | FileCheck %s

// Gradients that overflow only cost a step, and the loss scale then falls.
// RUN: stepc check %root/examples/spirals.mlir --amp f16 --amp-init-scale 1e9 2>&1 \
// RUN:   | FileCheck %s --check-prefix SKIPPED
// SKIPPED: warning: {{.*}}spirals.mlir:{{.*}} overflows to {{-?}}inf in f16{{.*}} is skipped
// SKIPPED: plan-memory keeps the result

// The files of `stepc-run` serve too. A rate of 1e30 makes a step's weights too large for the next.
// DEFINE: %{data} = --data %root/examples/spirals.safetensors
// RUN: stepc check %root/examples/spirals.mlir --ranks 2 %{data} | FileCheck %s
// RUN: sed 's/2.0e-2/1.0e30/' %root/examples/spirals.mlir | stepc compile - -o %t/wild.stepc
// RUN: stepc-run %t/wild.stepc %{data} --steps 1 --save %t/state
// RUN: %{refuses} --state %t/state %root/examples/spirals.mlir %{data} | FileCheck %s --check-prefix STATE
// STATE: error: {{.*}}spirals.mlir:21:{{.*}} train.linear overflows to inf in f32
// RUN: %{refuses} %t/half.mlir %{data} | FileCheck %s --check-prefix DATA
// DATA: error: there is no data for input 'x'

// RUN: %{refuses} missing.mlir | FileCheck %s --check-prefix MISSING
// MISSING: error: cannot read 'missing.mlir'

//--- nan.mlir
// RUN: %{refuses} %t/nan.mlir | FileCheck %s --check-prefix NAN
train.step @not_a_number(%x: tensor<f32>) {
  %positive = train.exp %x : tensor<f32>
  %negative = train.neg %positive : tensor<f32>
  // NAN: error: {{.*}}nan.mlir:[[@LINE+1]]:10: train.sqrt gives nan in f32, from [-{{.*}}], and so result 0 has nan
  %nan = train.sqrt %negative : tensor<f32>
  %later = train.tanh %nan : tensor<f32>
  train.return %later : tensor<f32>
}

//--- mask.mlir
// The mask overflows first, but does no harm.
// RUN: %{refuses} %t/mask.mlir | FileCheck %s --check-prefix MASK
// RUN: sed 's/200.0/2.0/' %t/mask.mlir | stepc check -
train.state buffer @weights : tensor<2xf32>
train.step @masked() {
  %least = train.constant dense<[0.0, -3.0e38]> : tensor<2xf32>
  %mask = train.add %least, %least : tensor<2xf32>
  %x = train.constant dense<[200.0, 1.0]> : tensor<2xf32>
  // MASK: mask.mlir:[[@LINE+1]]:{{.*}} train.exp overflows to inf in f32, from [1 to 200], and so the state 'weights' has nan
  %scores = train.exp %x : tensor<2xf32>
  %masked = train.add %mask, %scores : tensor<2xf32>
  %weights = train.softmax %masked axis 0 : tensor<2xf32>
  train.commit @weights = %weights : tensor<2xf32>
  train.return
}

//--- half.mlir
// RUN: stepc check %t/half.mlir
// RUN: %{refuses} %t/half.mlir --amp f16 | FileCheck %s --check-prefix HALF
!matrix = tensor<4x4xf32>
train.state parameter @w : !matrix = dense<300.0>
train.step @train(%x: !matrix) {
  %w = train.read @w : !matrix
  // HALF: half.mlir:[[@LINE+1]]:{{.*}} after amp-insert-casts, train.matmul overflows to inf in f16, from [300] and [300]
  %y = train.matmul %w, %w : (!matrix, !matrix) -> !matrix
  %z = train.mul %x, %y : !matrix
  %loss = train.reduce_mean %z [0, 1] : (!matrix) -> tensor<f32>
  train.minimize %loss with sgd {lr = 0.1} : tensor<f32>
  train.return %loss : tensor<f32>
}

//--- wide.mlir
// In f64, finite differences are the judge of autodiff.
// RUN: stepc check %t/wide.mlir | FileCheck %s --check-prefix WIDE
// WIDE: autodiff keeps the result
train.state parameter @w : tensor<4xf64>
train.step @train() {
  %w = train.read @w : tensor<4xf64>
  %y = train.gelu %w : tensor<4xf64>
  %loss = train.reduce_mean %y [0] : (tensor<4xf64>) -> tensor<f64>
  train.minimize %loss with sgd {lr = 0.1} : tensor<f64>
  train.return %loss : tensor<f64>
}
