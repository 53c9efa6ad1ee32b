// RUN: split-file %s %t

// Commands are past the passes that add ranks and micro-batches.
// RUN: not stepc compile %t/program.mlir --ranks 2 -o %t/out 2>&1 | FileCheck %s --check-prefix RANKS
// RANKS: already has the collectives of 1 rank(s), and cannot be given 2
// RUN: not stepc compile %t/program.mlir --accumulate 2 -o %t/out 2>&1 | FileCheck %s --check-prefix LOOP
// LOOP: cannot be given micro-batches

// RUN: not stepc compile %t/huge.mlir -o %t/out 2>&1 | FileCheck %s --check-prefix HUGE
// HUGE: huge.mlir:2:{{.*}} at most 1 GiB of constants

// A check that could compare nothing has not passed.
// RUN: not stepc check %t/huge.mlir 2>&1 | FileCheck %s --check-prefix UNCHECKED
// UNCHECKED: error: {{.*}} cannot be interpreted

// Ranks whose collectives agree are still refused if their options differ.
// RUN: stepc compile %root/examples/spirals.mlir --ranks 2 -o %t/one.stepc
// RUN: stepc compile %root/examples/spirals.mlir --ranks 2 --accumulate 2 -o %t/two.stepc
// RUN: not mpiexec -n 1 stepc-run %t/one.stepc --steps 0 : -n 1 stepc-run %t/two.stepc --steps 0 2>&1 \
// RUN:   | FileCheck %s --check-prefix DIFFERENT
// DIFFERENT: they disagree on {{.*}}what they were compiled from

// RUN: not stepc check %t/one.stepc 2>&1 | FileCheck %s --check-prefix COMPILED
// RUN: cd %t && not stepc compile one.stepc 2>&1 | FileCheck %s --check-prefix COMPILED
// COMPILED: one.stepc is a compiled artifact, and this command wants a program's text

//--- program.mlir
exec.program @copy(%x: !exec.view<4xf32>) {
  %y = exec.result 0 : <4xf32>
  exec.copy %x into %y : <4xf32>
}

//--- huge.mlir
exec.program @huge() {
  %ones = exec.constant dense<1.0> : tensor<1099511627776xf32> : <1099511627776xf32>
  %first = exec.view %ones[1] : <1099511627776xf32> -> <4xf32>
  %y = exec.result 0 : <4xf32>
  exec.copy %first into %y : <4xf32>
}
