// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: export STEPC_CACHE_DIR=%t/cache

// RUN: stepc compile %s 2>&1 | FileCheck %s --check-prefix MISS
// MISS: wrote compile.stepc (cache miss)

// A byte-order mark and Windows line ends change nothing.
// RUN: printf '\357\273\277' > windows.mlir && sed 's/$/\r/' %s >> windows.mlir
// RUN: stepc compile windows.mlir -o "a name.stepc" 2>&1 | FileCheck %s --check-prefix HIT
// HIT: wrote a name.stepc (cache hit)

// Each of these exits with 1, names the cause, and leaves the earlier artifact as it was.
// DEFINE: %{refuses} = sh -c '"$@" 2>&1; test $? = 1' - stepc compile
// RUN: cp compile.stepc before.stepc

// RUN: sed 's/neg %x/neg %z/' %s > compile.mlir
// RUN: %{refuses} compile.mlir | FileCheck %s --check-prefix MALFORMED
// RUN: head -c -20 %s | %{refuses} - -o compile.stepc | FileCheck %s --check-prefix CUT
// CUT: error: <stdin>:{{[0-9]+:[0-9]+}}:
// RUN: %{refuses} before.stepc -o compile.stepc | FileCheck %s --check-prefix BINARY
// BINARY: error: before.stepc is a compiled artifact

// RUN: %{refuses} missing.mlir | FileCheck %s --check-prefix MISSING
// MISSING: error: cannot read 'missing.mlir': No such file
// RUN: %{refuses} %s -o missing/out.stepc | FileCheck %s --check-prefix UNWRITABLE
// UNWRITABLE: error: cannot write 'missing/out.stepc'
// RUN: %{refuses} windows.mlir -o ./windows.mlir | FileCheck %s --check-prefix OVERWRITE
// OVERWRITE: error: the artifact would overwrite its source
// RUN: %{refuses} - < %s | FileCheck %s --check-prefix UNNAMED
// UNNAMED: error: name the artifact with -o

// RUN: %{refuses} %s --ranks 0 | FileCheck %s --check-prefix RANKS
// RANKS: --ranks: expected a whole number from 1 to 1048576, not '0'
// RUN: %{refuses} %s --combine sum | FileCheck %s --check-prefix COMBINE
// COMBINE: --combine: expected whole-batch or average, not 'sum'
// RUN: %{refuses} %s --target tpu | FileCheck %s --check-prefix TARGET
// TARGET: --target: expected cpu{{.*}}, not 'tpu'
// RUN: %{refuses} %s --link windows.mlir | FileCheck %s --check-prefix LINK
// LINK: --link: 'windows.mlir' is not a link profile
// RUN: %{refuses} %s --disable fuse | FileCheck %s --check-prefix DISABLE
// DISABLE: error: cannot disable 'fuse'; the optimising passes are {{.*}}fuse-kernels
// RUN: %{refuses} %s --fast | FileCheck %s --check-prefix UNKNOWN
// UNKNOWN: --fast

// RUN: cmp compile.stepc before.stepc

train.step @train(%x: tensor<4xf32>) {
  // MALFORMED: error: compile.mlir:[[@LINE+1]]:18: use of undeclared SSA value
  %y = train.neg %x : tensor<4xf32>
  train.return %y : tensor<4xf32>
}
