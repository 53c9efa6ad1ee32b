// The gradients have 40, 24 and 400 bytes.

// RUN: stepc-opt %s --fuse-allreduce=max-bytes=63 | FileCheck %s --check-prefix APART
// RUN: stepc-opt %s --fuse-allreduce=max-count=1 | FileCheck %s --check-prefix APART
// APART-NOT: train.coalesce_tensor
// APART-COUNT-3: train.allreduce

// Padding does not count, and the third exceeds the limit alone.
// RUN: stepc-opt %s --fuse-allreduce=max-bytes=64 | FileCheck %s --check-prefix TWO
// RUN: stepc-opt %s --fuse-allreduce=max-bytes=463 | FileCheck %s --check-prefix TWO
// RUN: stepc-opt %s --fuse-allreduce='max-bytes=464 max-count=2' | FileCheck %s --check-prefix TWO
// TWO: train.coalesce_tensor {{.*}} at [0, 64] :
// TWO: train.allreduce {{.*}} tensor<70xf32>
// TWO: train.allreduce {{.*}} tensor<100xf32>

// RUN: stepc-opt %s --fuse-allreduce=max-bytes=464 | FileCheck %s --check-prefix ALL
// RUN: stepc-opt %s --fuse-allreduce=max-count=3 | FileCheck %s --check-prefix ALL
// ALL: train.coalesce_tensor {{.*}} at [0, 64, 128]

// With no limit the link decides: one bucket if messages are slow to start, and an earlier start for
// some if the third is long in the making and each byte costs.
// RUN: stepc-opt %s --fuse-allreduce=link=ethernet-10g | FileCheck %s --check-prefix ALL
// RUN: echo '{"name": "thin", "ranks": 2, "flops_per_second": 1, "allreduce":' \
// RUN:   '[{"bytes": 0, "seconds": 0.001}, {"bytes": 1000, "seconds": 1}]}' > %t.json
// RUN: stepc-opt %s --fuse-allreduce=link=%t.json | FileCheck %s --check-prefix TWO

// RUN: not stepc-opt %s --fuse-allreduce=link=string 2>&1 | FileCheck %s --check-prefix UNKNOWN
// UNKNOWN: error: the link 'string' is neither a readable file {{.*}} ethernet-10g

train.mesh data = 2
train.step @limits(%x: tensor<10xf32>, %y: tensor<6xf32>, %z: tensor<100xf32>) {
  %dx = train.neg %x : tensor<10xf32>
  %dy = train.neg %y : tensor<6xf32>
  %dz = train.neg %z : tensor<100xf32>
  %a = train.allreduce sum %dx over "data" : tensor<10xf32>
  %b = train.allreduce sum %dy over "data" : tensor<6xf32>
  %c = train.allreduce sum %dz over "data" : tensor<100xf32>
  train.return %a, %b, %c : tensor<10xf32>, tensor<6xf32>, tensor<100xf32>
}
