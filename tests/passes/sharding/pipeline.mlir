// The whole pipeline gives the same with a sharded optimizer as without, whatever else is asked for.

// DEFINE: %{options} =
// DEFINE: %{tolerance} =
// DEFINE: %{compare} = stepc-opt %s --stepc-pipeline='%{options}' -o %t.plain && \
// DEFINE:   stepc-opt %s --stepc-pipeline='%{options} shard-optimizer=true' --verify-diagnostics -o %t && \
// DEFINE:   FileCheck %s < %t && stepc-compare %t.plain %t %{tolerance}

// CHECK:     @w.exp_avg : tensor<5x5xf32> = {{.*}} sharded
// CHECK:     @w.exp_avg_sq : tensor<5x5xf32> = {{.*}} sharded
// CHECK:     exec.reduce_scatter
// CHECK:     exec.all_gather

// With two ranks no sum changes its order.
// REDEFINE: %{options} = ranks=2
// REDEFINE: %{tolerance} = --exact
// RUN: %{compare}

// The gathers land in the parameters, and nothing is packed.
// RUN: FileCheck %s --check-prefix PLACE \
// RUN:   --implicit-check-not exec.coalesce_tensor < %t
// PLACE: %[[W:.*]] = exec.state @w :
// PLACE: exec.all_gather {{.*}} into {{.*}}%[[W]]

// REDEFINE: %{tolerance} =
// REDEFINE: %{options} = ranks=3 accumulate=2 bucket-count=1
// RUN: %{compare}
// REDEFINE: %{options} = ranks=3 disable=fuse-allreduce
// RUN: %{compare}
// REDEFINE: %{options} = ranks=3 amp=bf16 amp-gradients=low
// RUN: %{compare}
// REDEFINE: %{options} = ranks=4 stages=2 accumulate=3 amp=f16 amp-init-scale=4
// RUN: %{compare}

// Only the last rank's piece of @b overflows, and every rank skips the step.
// REDEFINE: %{options} = ranks=3 amp=f16 amp-init-scale=4
// RUN: %{compare}
// RUN: stepc-interpret %t --input 'push=0,0,0,0,0;0,0,0,0,1.0e38;0,0,0,0,0' --state b=1 \
// RUN:   | FileCheck %s --check-prefix SKIP
// SKIP:      rank 0 state amp.skipped = [1]
// SKIP-NEXT: rank 0 state b = [1, 1, 1, 1, 1]
// SKIP-NEXT: rank 0 state b.exp_avg = [0, 0, 0, 0, 0]

train.state parameter @w : tensor<5x5xf32>
train.state parameter @v : tensor<5x5xf32>
train.state parameter @b : tensor<5xf32>

// @w is used first and last, so it is tied across stages.
train.step @step(%x: tensor<4x5xf32>, %push: tensor<1x5xf32>) {
  %w = train.read @w : tensor<5x5xf32>
  %v = train.read @v : tensor<5x5xf32>
  %b = train.read @b : tensor<5xf32>
  %0 = train.matmul %x, %w : (tensor<4x5xf32>, tensor<5x5xf32>) -> tensor<4x5xf32>
  %1 = train.tanh %0 : tensor<4x5xf32>
  %2 = train.matmul %1, %v : (tensor<4x5xf32>, tensor<5x5xf32>) -> tensor<4x5xf32>
  %3 = train.tanh %2 : tensor<4x5xf32>
  %4 = train.matmul %3, %w : (tensor<4x5xf32>, tensor<5x5xf32>) -> tensor<4x5xf32>
  %5 = train.mul %b, %push {autocast = false} : (tensor<5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
  %6 = train.add %4, %5 {autocast = false} : (tensor<4x5xf32>, tensor<1x5xf32>) -> tensor<4x5xf32>
  %loss = train.reduce_mean %6 [0, 1] : (tensor<4x5xf32>) -> tensor<f32>
  train.minimize %loss with adamw {lr = 0.1, eps = 0.1} : tensor<f32>
  train.return %loss : tensor<f32>
}
