// A step for a level of x86-64 has no instruction from a higher one, and is cached apart from them.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: export STEPC_CACHE_DIR=%t/cache

// DEFINE: %{level} =
// DEFINE: %{disassemble} = stepc compile %s --target %{level} -o %{level}.stepc \
// DEFINE:   && sh -c 'at=$(LC_ALL=C grep -aboP "\x7fELF" $0 | head -1 | cut -d: -f1); \
// DEFINE:             tail -c +$((at + 1)) $0' %{level}.stepc > code.so \
// DEFINE:   && llvm-objdump -d code.so

// REDEFINE: %{level} = x86-64
// RUN: %{disassemble} | FileCheck %s --check-prefix V1 --implicit-check-not ymm \
// RUN:   --implicit-check-not zmm --implicit-check-not vmul
// V1: mulps {{.*}}xmm

// REDEFINE: %{level} = x86-64-v3
// RUN: %{disassemble} | FileCheck %s --check-prefix V3 --implicit-check-not zmm \
// RUN:   --implicit-check-not '{%%k'
// V3: vfmadd{{.*}}ymm

// It asks for the features that its level only implies, too.
// RUN: llvm-strings -n 3 x86-64-v3.stepc | FileCheck %s --check-prefix NEEDS --match-full-lines
// NEEDS-DAG: avx2
// NEEDS-DAG: avx
// NEEDS-DAG: sse4.1
// NEEDS-DAG: ssse3

// REDEFINE: %{level} = x86-64-v4
// RUN: %{disassemble} | FileCheck %s --check-prefix V4
// V4: vfmadd{{.*}}zmm

// Each runs if this processor has its level, and is otherwise refused before any of its code runs.
// RUN: stepc-run x86-64.stepc --steps 1 | FileCheck %s --check-prefix RUNS
// RUN: sh -c 'grep -q avx512dq /proc/cpuinfo && expected=RUNS || expected=REFUSED; \
// RUN:        stepc-run x86-64-v4.stepc --steps 1 2>&1 | FileCheck %s --check-prefix $expected'
// RUNS: step 1/1  loss 269.8
// REFUSED: error: the step was compiled for a processor with {{.*}}avx512dq, which this one lacks

train.state parameter @w : tensor<997xf32> = dense<-2.0>

train.step @train() {
  %w = train.read @w : tensor<997xf32>
  %e = train.exp %w : tensor<997xf32>
  %y = train.mul %e, %w : tensor<997xf32>
  %n = train.neg %y : tensor<997xf32>
  %sum = train.reduce_sum %n [0] : (tensor<997xf32>) -> tensor<f32>
  train.return %sum : tensor<f32>
}
