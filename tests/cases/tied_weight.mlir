// With E = [1, 2] and h = E[0], sum(E·h) has the gradient [4, 1]: [3, 0] through the embedding and
// [1, 1] through the product. Both paths end in one slot.

// RUN: stepc-opt %s --stepc-pipeline | stepc-interpret --input token=0 | FileCheck %s -DLAST=0
// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | stepc-interpret --input token=0 | FileCheck %s -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline=ranks=3 | stepc-interpret --input token=0 | FileCheck %s -DLAST=2
// RUN: stepc-opt %s --stepc-pipeline="ranks=4 accumulate=2" | stepc-interpret --input token=0 \
// RUN:   | FileCheck %s -DLAST=3
// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | FileCheck %s --check-prefix SLOT

// CHECK: rank [[LAST]] result 0 = [3]
// CHECK: rank [[LAST]] state table = [-3, 1]

// The table has two elements, and the loss one.
// SLOT: exec.coalesce_tensor {{.*}} sizes {{\[2, 1\]|\[1, 2\]}} ->

train.state parameter @table : tensor<2x1xf32> = dense<[[1.0], [2.0]]>

train.step @train(%token: tensor<1xi64>) {
  %table = train.read @table : tensor<2x1xf32>
  %h = train.embedding %table[%token] : (tensor<2x1xf32>, tensor<1xi64>) -> tensor<1x1xf32>
  %logits = train.linear %h, %table : (tensor<1x1xf32>, tensor<2x1xf32>) -> tensor<1x2xf32>
  %sums = train.reduce_sum %logits [1] : (tensor<1x2xf32>) -> tensor<1xf32>
  %loss = train.reduce_mean %sums [0] : (tensor<1xf32>) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
