// The gradient of w·x is the mean of x over every rank and micro-batch, the last included: here 4.
// Nothing of it is left over for the second step.

// RUN: stepc-opt %s --stepc-pipeline="ranks=2 accumulate=2" \
// RUN:   | stepc-interpret --steps 2 --input 'x=1,2;3,10' | FileCheck %s -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline="ranks=2 accumulate=2 disable=overlap-communication" \
// RUN:   | stepc-interpret --steps 2 --input 'x=1,2;3,10' | FileCheck %s -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline="ranks=3 accumulate=2" \
// RUN:   | stepc-interpret --steps 2 --input 'x=1,2;3,10;0,8' | FileCheck %s -DLAST=2
// RUN: stepc-opt %s --stepc-pipeline="ranks=4 accumulate=4" \
// RUN:   | stepc-interpret --steps 2 --input 'x=0,0,0,1;0,0,0,2;0,0,0,3;1,1,1,55' | FileCheck %s -DLAST=3

// RUN: stepc compile %s -o %t.stepc --ranks 2 --accumulate 2
// RUN: python %S/tensors.py write %t.data x=F32:1,2,3,10
// RUN: mpiexec -n 2 stepc-run %t.stepc --data %t.data --steps 2 --save %t.state --quiet
// RUN: python %S/tensors.py print %t.state | FileCheck %s --check-prefix MPI
// MPI: w = [-8]

// CHECK-LABEL: step 1
// CHECK: rank 0 state w = [-4]
// CHECK: rank [[LAST]] state w = [-4]
// CHECK-LABEL: step 2
// CHECK: rank 0 result 0 = [-16]
// CHECK: rank 0 state w = [-8]
// CHECK: rank [[LAST]] result 0 = [-16]
// CHECK: rank [[LAST]] state w = [-8]

train.state parameter @w : tensor<1xf32> = dense<0.0>

train.step @train(%x: tensor<1xf32>) {
  %w = train.read @w : tensor<1xf32>
  %wx = train.mul %w, %x : tensor<1xf32>
  %loss = train.reduce_mean %wx [0] : (tensor<1xf32>) -> tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
