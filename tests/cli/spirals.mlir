// The example trains with no Python: from a loss above 1, which is chance, to one below 0.1.
// DEFINE: %{source} = %root/examples/spirals.mlir
// DEFINE: %{train} = stepc-run %t.stepc --data %root/examples/spirals.safetensors --steps 1000 \
// DEFINE:   --threads 1
// CHECK: ran 1000 steps {{.*}}; loss {{[1-9]\.[0-9]+}} -> 0.0

// RUN: stepc-opt %{source} --expand-minimize --autodiff --decompose | stepc compile - -o %t.stepc
// RUN: %{train} | FileCheck %s

// RUN: stepc compile %{source} --ranks 2 -o %t.stepc
// RUN: mpiexec -n 2 %{train} | FileCheck %s

// RUN: stepc compile %{source} --accumulate 2 -o %t.stepc
// RUN: %{train} | FileCheck %s
