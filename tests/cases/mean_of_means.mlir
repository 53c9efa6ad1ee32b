// One counted label has the gradient 4, and three have 0. However they are spread over the ranks
// and micro-batches, even if some count none, the mean is 1.

// RUN: stepc-opt %s --stepc-pipeline=ranks=2 \
// RUN:   | stepc-interpret --input 'x=4,9,9;0' --input 'counted=1,0,0;1' | FileCheck %s -DLAST=1 -DMEAN=1
// RUN: stepc-opt %s --stepc-pipeline=ranks=3 \
// RUN:   | stepc-interpret --input 'x=4,9,9;0;9' --input 'counted=1,0,0;1;0' | FileCheck %s -DLAST=2 -DMEAN=1
// RUN: stepc-opt %s --stepc-pipeline=ranks=4 \
// RUN:   | stepc-interpret --input 'x=4,9,9;0;9;0' --input 'counted=1,0,0;1,1,0;0;0,0,1' \
// RUN:   | FileCheck %s -DLAST=3 -DMEAN=1
// RUN: stepc-opt %s --stepc-pipeline=accumulate=2 \
// RUN:   | stepc-interpret --input x=4,9,9,0,0,0 --input counted=1,0,0,1,1,1 | FileCheck %s -DLAST=0 -DMEAN=1
// RUN: stepc-opt %s --stepc-pipeline="ranks=2 accumulate=2" \
// RUN:   | stepc-interpret --input 'x=9,9,9,4,9,9;0' --input 'counted=0,0,0,1,0,0;1,0,0,1,1,0' \
// RUN:   | FileCheck %s -DLAST=1 -DMEAN=1

// The mean of the ranks' means is there for the asking.
// RUN: stepc-opt %s --stepc-pipeline="ranks=2 combine=average" \
// RUN:   | stepc-interpret --input 'x=4,9,9;0' --input 'counted=1,0,0;1' | FileCheck %s -DLAST=1 -DMEAN=2

// RUN: stepc compile %s -o %t.stepc --ranks 3
// RUN: python %S/tensors.py write %t.data x=F32:4,9,9,0,0,0,9,9,9 counted=BOOL:1,0,0,1,1,1,0,0,0
// RUN: mpiexec -n 3 stepc-run %t.stepc --data %t.data --save %t.state --quiet
// RUN: python %S/tensors.py print %t.state | FileCheck %s --check-prefix MPI

// Until the loss is weighed, the last rank's is the mean of nothing.
// RUN: stepc check %s --ranks 3 --data %t.data 2>&1 | FileCheck %s --check-prefix UNCHECKED
// UNCHECKED: warning: {{.*}} the passes up to {{.*}} are not checked, since before it {{.*}} nan
// MPI: w = [-1]

// CHECK: rank [[LAST]] state w = [-[[MEAN]]]

train.state parameter @w : tensor<f32> = dense<0.0>

train.step @train(%x: tensor<3xf32>, %counted: tensor<3xi1>) {
  %w = train.read @w : tensor<f32>
  %mask = train.cast %counted : (tensor<3xi1>) -> tensor<3xf32>
  %wx = train.mul %w, %x : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
  %kept = train.mul %wx, %mask : tensor<3xf32>
  %sum = train.reduce_sum %kept [0] : (tensor<3xf32>) -> tensor<f32>
  %count = train.reduce_sum %mask [0] : (tensor<3xf32>) -> tensor<f32>
  %loss = train.div %sum, %count : tensor<f32>
  train.minimize %loss with sgd {lr = 1.0} : tensor<f32>
  train.return %loss : tensor<f32>
}
