// An ignored label is no index: its row has no loss and no gradient, and it is no fault. Any other
// label out of range, on one rank, is a fault on all, and the state stays as it was.

// RUN: stepc-opt %s --stepc-pipeline | stepc-interpret --input labels=1,-100,3 | FileCheck %s -DLAST=0
// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | stepc-interpret --input 'labels=1,-100,-100;-100,-100,3' \
// RUN:   | FileCheck %s -DLAST=1
// RUN: stepc-opt %s --stepc-pipeline=ranks=3 | stepc-interpret --input 'labels=-100;1,-100,3;-100' \
// RUN:   | FileCheck %s -DLAST=2
// RUN: stepc-opt %s --stepc-pipeline=ranks=4 | stepc-interpret --input labels=1,-100,3 \
// RUN:   | FileCheck %s -DLAST=3
// RUN: stepc-opt %s --stepc-pipeline="ranks=3 accumulate=2" | stepc-interpret --input 'labels=1;0,0,4,0,0,0;1' \
// RUN:   | FileCheck %s --check-prefix FAULT

// RUN: stepc compile %s -o %t.stepc --ranks 2
// RUN: python %S/tensors.py write %t.data labels=I64:1,-100,-100,-100,-100,3
// RUN: mpiexec -n 2 stepc-run %t.stepc --data %t.data --save %t.state --quiet
// RUN: python %S/tensors.py print %t.state | FileCheck %s --check-prefix MPI
// MPI: logits = [-0.125, 0.375, -0.125, -0.125, 0, 0, 0, 0, -0.125, -0.125, -0.125, 0.375]

// RUN: python %S/tensors.py write %t.bad labels=I64:1,1,1,1,4,1
// RUN: not mpiexec -n 2 stepc-run %t.stepc --data %t.bad 2>&1 | FileCheck %s --check-prefix MPI-FAULT
// MPI-FAULT: error: {{.*}}label 4 is out of range

// CHECK: rank [[LAST]] result 0 = [1.386294]
// CHECK: rank [[LAST]] state logits = [-0.125, 0.375, -0.125, -0.125, 0, 0, 0, 0, -0.125, -0.125, -0.125, 0.375]
// CHECK-NOT: fault

// FAULT: rank 0 state logits = [0{{(, 0)+}}]
// FAULT: rank 0 fault: label 4
// FAULT: rank 1 state logits = [0{{(, 0)+}}]
// FAULT: rank 1 fault: label 4
// FAULT: rank 2 state logits = [0{{(, 0)+}}]
// FAULT: rank 2 fault: label 4

train.state parameter @logits : tensor<3x4xf32> = dense<0.0>

train.step @train(%labels: tensor<3xi64>) {
  %logits = train.read @logits : tensor<3x4xf32>
  %losses = train.cross_entropy %logits, %labels ignore_index -100
      : (tensor<3x4xf32>, tensor<3xi64>) -> tensor<3xf32>
  %ignored = train.constant dense<-100> : tensor<3xi64>
  %counted = train.compare ne %labels, %ignored : (tensor<3xi64>, tensor<3xi64>) -> tensor<3xi1>
  %ones = train.cast %counted : (tensor<3xi1>) -> tensor<3xf32>
  %count = train.reduce_sum %ones [0] : (tensor<3xf32>) -> tensor<f32>
  %sum = train.reduce_sum %losses [0] : (tensor<3xf32>) -> tensor<f32>
  %loss = train.div %sum, %count : tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
