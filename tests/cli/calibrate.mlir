// A measured profile chooses buckets and predicts a step.
// RUN: mpiexec -n 2 stepc calibrate -o %t.json
// RUN: stepc compile %root/examples/spirals.mlir --ranks 2 --link %t.json -o %t.stepc
// RUN: stepc report %t.stepc | FileCheck %s
// CHECK: Prediction, not a measurement: 2 ranks on the link 'calibrated'

// RUN: not stepc calibrate -o %t.json 2>&1 | FileCheck %s --check-prefix ALONE
// ALONE: a link needs two ranks
