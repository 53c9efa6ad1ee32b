// The program after any prefix of the pipeline can be compiled, and trains as the source does.
// RUN: stepc-opt %s --stepc-pipeline > %t.whole
// RUN: bash -e -o pipefail -c 'for pass in expand-minimize check-indices weigh-loss \
// RUN:     insert-allreduce autodiff guard-state fuse-allreduce decompose fuse-kernels \
// RUN:     convert-to-exec elide-copies hoist-coalesce-tensor overlap-communication plan-memory; do \
// RUN:   prefix="$prefix --$pass"; echo $prefix; \
// RUN:   stepc-opt %s $prefix | stepc-opt --stepc-pipeline | stepc-compare %t.whole -; \
// RUN: done'

// The program trains alike with any optimising pass left out.
// RUN: bash -e -o pipefail -c 'for pass in fuse-allreduce fuse-kernels elide-copies \
// RUN:     hoist-coalesce-tensor overlap-communication; do \
// RUN:   echo $pass; stepc-opt %s --stepc-pipeline=disable=$pass | stepc-compare %t.whole -; \
// RUN: done'

// Lowered by hand, its ignored labels are still no fault.
// RUN: sed '/^train.mesh/d' %s > %t.alone
// RUN: stepc-opt %t.alone --expand-minimize --autodiff --decompose | stepc-opt --stepc-pipeline \
// RUN:   > %t.lowered
// RUN: stepc-opt %t.alone --stepc-pipeline | stepc-compare - %t.lowered

// A finished program is a source too.
// RUN: stepc compile %t.whole -o %t.stepc

// Every gradient is made in its slot, with micro-batches too: a product, a reduction, an embedding's
// scatter and the sum for a tied weight.
// RUN: stepc compile %s -o %t.stepc && stepc report %t.stepc --json | FileCheck %s
// RUN: stepc compile %s -o %t.stepc --accumulate 3 && stepc report %t.stepc --json | FileCheck %s
// CHECK: "bucket_copy_bytes": 0,

!tokens = tensor<4xi64>
!hidden = tensor<4x3xf32>
!table = tensor<5x3xf32>

train.mesh data = 2
train.state parameter @tied : !table
train.state parameter @positions : !table
train.state parameter @w : tensor<3x3xf32>
train.state parameter @b : tensor<3xf32>

train.step @train(%tokens: !tokens, %places: !tokens, %targets: !tokens) {
  %tied = train.read @tied : !table
  %positions = train.read @positions : !table
  %w = train.read @w : tensor<3x3xf32>
  %b = train.read @b : tensor<3xf32>
  %words = train.embedding %tied[%tokens] : (!table, !tokens) -> !hidden
  %where = train.embedding %positions[%places] : (!table, !tokens) -> !hidden
  %x = train.add %words, %where : !hidden
  %h = train.linear %x, %w, %b : (!hidden, tensor<3x3xf32>, tensor<3xf32>) -> !hidden
  %logits = train.linear %h, %tied : (!hidden, !table) -> tensor<4x5xf32>

  // A target of 0 becomes an ignored label.
  %counts = train.cast %targets : (!tokens) -> tensor<4xi1>
  %ignored = train.constant dense<-100> : !tokens
  %labels = train.select %counts, %targets, %ignored : (tensor<4xi1>, !tokens, !tokens) -> !tokens
  %losses = train.cross_entropy %logits, %labels ignore_index -100
      : (tensor<4x5xf32>, !tokens) -> tensor<4xf32>
  %mask = train.cast %counts : (tensor<4xi1>) -> tensor<4xf32>
  %count = train.reduce_sum %mask [0] : (tensor<4xf32>) -> tensor<f32>
  %total = train.reduce_sum %losses [0] : (tensor<4xf32>) -> tensor<f32>
  %loss = train.div %total, %count : tensor<f32>
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.9} : tensor<f32>
  train.return %loss, %labels : tensor<f32>, !tokens
}
