// Bucket k holds k times the rank's input. Each dies once it is applied, but none may give up its
// memory while it travels.

// RUN: stepc-opt %s --stepc-pipeline="bucket-count=1 ranks=2" | stepc-interpret --input 'x=1;2' \
// RUN:   | FileCheck %s -DONE=1.5 -DTWO=3 -DTHREE=4.5 -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline="bucket-count=1 ranks=3" | stepc-interpret --input 'x=1;2;3' \
// RUN:   | FileCheck %s -DONE=2 -DTWO=4 -DTHREE=6 -DLAST=2
// RUN: stepc-opt %s --stepc-pipeline="bucket-count=1 ranks=4" | stepc-interpret --input 'x=1;2;3;4' \
// RUN:   | FileCheck %s -DONE=2.5 -DTWO=5 -DTHREE=7.5 -DLAST=3
// RUN: stepc-opt %s --stepc-pipeline="bucket-count=1 ranks=2" | FileCheck %s --check-prefix FLIGHT

// RUN: stepc compile %s -o %t.stepc --ranks 4 --bucket-count 1
// RUN: python %S/tensors.py write %t.data x=F32:1,2,3,4
// RUN: mpiexec -n 4 stepc-run %t.stepc --data %t.data --save %t.state --quiet
// RUN: python %S/tensors.py print %t.state | FileCheck %s --check-prefix MPI
// MPI:      w1 = [-2.5]
// MPI-NEXT: w2 = [-5]
// MPI-NEXT: w3 = [-7.5]

// CHECK: rank 0 state w1 = [-[[ONE]]]
// CHECK: rank 0 state w2 = [-[[TWO]]]
// CHECK: rank 0 state w3 = [-[[THREE]]]
// CHECK: rank [[LAST]] state w1 = [-[[ONE]]]
// CHECK: rank [[LAST]] state w2 = [-[[TWO]]]
// CHECK: rank [[LAST]] state w3 = [-[[THREE]]]

// FLIGHT-NOT: exec.wait
// FLIGHT-COUNT-3: exec.allreduce sum

train.state parameter @w1 : tensor<1xf32> = dense<0.0>
train.state parameter @w2 : tensor<1xf32> = dense<0.0>
train.state parameter @w3 : tensor<1xf32> = dense<0.0>

train.step @train(%x: tensor<1xf32>) {
  %w1 = train.read @w1 : tensor<1xf32>
  %w2 = train.read @w2 : tensor<1xf32>
  %w3 = train.read @w3 : tensor<1xf32>
  %x2 = train.add %x, %x : tensor<1xf32>
  %x3 = train.add %x2, %x : tensor<1xf32>
  %t1 = train.mul %w1, %x : tensor<1xf32>
  %t2 = train.mul %w2, %x2 : tensor<1xf32>
  %t3 = train.mul %w3, %x3 : tensor<1xf32>
  %partial = train.add %t1, %t2 : tensor<1xf32>
  %sum = train.add %partial, %t3 : tensor<1xf32>
  %loss = train.reduce_mean %sum [0] : (tensor<1xf32>) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
