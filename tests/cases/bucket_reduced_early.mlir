// One bucket holds the gradients of @a and @b. It must not be reduced before both are made.

// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | stepc-interpret --input 'x=1;3' --input 'y=2;6' \
// RUN:   | FileCheck %s -DA=2 -DB=4 -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline=ranks=3 | stepc-interpret --input 'x=1;3;5' --input 'y=2;6;10' \
// RUN:   | FileCheck %s -DA=3 -DB=6 -DLAST=2
// RUN: stepc-opt %s --stepc-pipeline=ranks=4 | stepc-interpret --input 'x=1;3;5;7' --input 'y=2;6;10;14' \
// RUN:   | FileCheck %s -DA=4 -DB=8 -DLAST=3
// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | FileCheck %s --check-prefix BUCKETS

// CHECK: rank 0 state a = [-[[A]]]
// CHECK: rank 0 state b = [-[[B]]]
// CHECK: rank [[LAST]] state a = [-[[A]]]
// CHECK: rank [[LAST]] state b = [-[[B]]]

// BUCKETS: exec.allreduce sum
// BUCKETS-NOT: exec.allreduce

train.state parameter @a : tensor<1x1xf32> = dense<0.0>
train.state parameter @b : tensor<1x1xf32> = dense<0.0>

train.step @train(%x: tensor<1x1xf32>, %y: tensor<1x1xf32>) {
  %a = train.read @a : tensor<1x1xf32>
  %b = train.read @b : tensor<1x1xf32>
  %by = train.matmul %y, %b : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
  %ax = train.mul %x, %a : tensor<1x1xf32>
  %sum = train.add %ax, %by : tensor<1x1xf32>
  %loss = train.reduce_mean %sum [0, 1] : (tensor<1x1xf32>) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
