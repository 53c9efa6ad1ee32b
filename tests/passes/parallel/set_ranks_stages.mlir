// RUN: stepc-opt %s --split-input-file --set-ranks='ranks=6 stages=2' --verify-diagnostics \
// RUN:   | FileCheck %s
// RUN: echo | stepc-opt --set-ranks=stages=4 | FileCheck %s --check-prefix ALONE
// RUN: echo | not stepc-opt --set-ranks='ranks=6 stages=4' 2>&1 | FileCheck %s --check-prefix UNEVEN

// ALONE:  train.mesh stage = 4, data = 1
// UNEVEN: error: 6 rank(s) cannot be divided evenly among 4 stages

// CHECK:      train.mesh stage = 2, data = 3
// CHECK-NEXT: @no_mesh
train.step @no_mesh() { train.return }

// -----

// CHECK:      train.mesh stage = 2, data = 3
// CHECK-NEXT: @data_is_declared
train.mesh data = 3
train.step @data_is_declared() { train.return }

// -----

// expected-error @+1 {{the mesh has 3 stage(s) and cannot be made to have 2}}
train.mesh stage = 3
