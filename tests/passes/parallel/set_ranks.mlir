// RUN: stepc-opt %s --split-input-file --set-ranks=ranks=6 --verify-diagnostics | FileCheck %s

// A module with no mesh gets one.
// CHECK:      train.mesh data = 6
// CHECK-NEXT: @no_mesh
train.step @no_mesh() { train.return }

// -----

// The data axis takes what the other axes leave.
// CHECK:      train.mesh
// CHECK-DAG:  data = 3
// CHECK-DAG:  model = 2
// CHECK-NEXT: @other_axis
train.mesh model = 2
train.step @other_axis() { train.return }

// -----

// CHECK:      train.mesh model = 3, data = 2
// CHECK-NEXT: @already_right
train.mesh model = 3, data = 2
train.step @already_right() { train.return }

// -----

// The program may have its declared data size built in.
// expected-error @+1 {{the mesh has 2 ranks and cannot be made to have 6}}
train.mesh data = 2

// -----

// expected-error @+1 {{the mesh has 4 ranks and cannot be made to have 6}}
train.mesh model = 4
