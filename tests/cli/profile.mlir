// A profile has a row for each costly command, with its source line, and a trace of all ranks.
// RUN: stepc compile %root/examples/spirals.mlir --ranks 2 -o %t.stepc
// RUN: mpiexec -n 2 stepc-run %t.stepc --data %root/examples/spirals.safetensors --steps 4 \
// RUN:   --threads 1 --profile %t.json | FileCheck %s
// CHECK: Rank 0: {{[0-9.]+}} ms a step over 3, idle for {{[0-9.]+}}% of it
// CHECK-NEXT: ms share calls GFLOP/s GB/s
// CHECK: Rank 1: {{[0-9.]+}} ms a step over 3

// RUN: FileCheck %s --check-prefix=TRACE < %t.json
// TRACE-DAG: "name":"matmul {{[0-9x]+}} NT","cat":"matmul","pid":0,"tid":0,{{[^}]*}}spirals.mlir:{{[0-9]+}}
// TRACE-DAG: "name":"allreduce {{[0-9]+}}","cat":"transfer","pid":1,"tid":1
// TRACE-DAG: "name":"wait for allreduce {{[0-9]+}}","cat":"wait","pid":1,"tid":0

// RUN: not stepc-run %t.stepc --steps 0 --profile %t.json 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: --profile needs at least one step
