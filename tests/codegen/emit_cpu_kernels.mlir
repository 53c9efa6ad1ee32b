// RUN: stepc-opt %s --split-input-file --emit-cpu-kernels="features=avx,avx2,fma" | FileCheck %s

// Dense axes merge, what is invariant is computed once, and the tail is a narrower vector. Launches
// that differ only in their buffers share a function.

// CHECK-LABEL: func.func @kernel_0
// CHECK-SAME:    items = 2
// CHECK:         math.sqrt %{{.*}} : f32
// CHECK:         scf.for
// CHECK:           arith.mulf %{{.*}} : vector<16xf32>
// CHECK:         scf.if
// CHECK:           llvm.store %{{.*}} : vector<5xf32>
// CHECK-NOT:   func.func
exec.kernel @scale [3, 23] {
^bb0(%x: f32, %variance: f32):
  %deviation = train.sqrt %variance : f32
  %y = train.mul %x, %deviation : f32
  train.yield %y : f32
}
exec.program @step(%x: !exec.view<3x23xf32>, %variance: !exec.view<f32>) {
  %everywhere = exec.view %variance[0, 0] : <f32> -> <3x23xf32>
  %y = exec.result 0 : <3x23xf32>
  exec.launch @scale(%x, %everywhere) into %y : (<3x23xf32>, <3x23xf32>) -> <3x23xf32>
  exec.launch @scale(%y, %everywhere) into %y : (<3x23xf32>, <3x23xf32>) -> <3x23xf32>
}

// -----

// A row is an item. The second phase reloads the exponentials, and only it stores the result.

// CHECK-LABEL: func.func @kernel_0
// CHECK-SAME:    items = 8
// CHECK:         llvm.alloca
// CHECK:         scf.for {{.*}} iter_args
// CHECK:           math.exp
// CHECK:           llvm.store
// CHECK:         vector.shuffle
// CHECK:         scf.for
// CHECK-NOT:       math.exp
// CHECK:           arith.divf
// CHECK:           llvm.store
// CHECK-NOT:     scf.if
exec.kernel @normalize [8, 128] reduce [1] {
^bb0(%x: f32):
  %weight = train.exp %x : f32
  %total = train.fold sum %weight : f32
  %y = train.div %weight, %total : f32
  train.yield %y : f32
}
exec.program @step(%x: !exec.view<8x128xf32>) {
  %y = exec.result 0 : <8x128xf32>
  exec.launch @normalize(%x) into %y : (<8x128xf32>) -> <8x128xf32>
}

// -----

// Each lane sums a column, so no lanes are merged, and a long sum is kept in f64.

// CHECK-LABEL: func.func @kernel_0
// CHECK:         llvm.alloca %{{.*}} x f64
// CHECK:         arith.addf %{{.*}} : vector<{{.*}}xf64>
// CHECK-NOT:     vector.shuffle
exec.kernel @sum [1024, 512] reduce [0] {
^bb0(%x: f32):
  %total = train.fold sum %x : f32
  train.yield %total : f32
}
exec.program @step(%x: !exec.view<1024x512xf32>) {
  %y = exec.result 0 : <1x512xf32>
  exec.launch @sum(%x) into %y : (<1024x512xf32>) -> <1x512xf32>
}

// -----

// An embedding clamps each token once, and loads its row by whole vectors.

// CHECK-LABEL: func.func @kernel_0
// CHECK:         llvm.load %{{.*}} -> i64
// CHECK:         arith.minsi %{{.*}} : i64
// CHECK:         scf.for
// CHECK-NEXT:      llvm.getelementptr
// CHECK-NEXT:      llvm.load %{{.*}} -> vector<16xf32>
exec.kernel @embed [4, 64] {
^bb0(%table: !train.table<10, f32>, %token: i64):
  %y = train.lookup %table[%token] : !train.table<10, f32>
  train.yield %y : f32
}
exec.program @step(%weights: !exec.view<10x64xf32>, %tokens: !exec.view<4xi64>) {
  %table = exec.view %weights[64, 0, 1] : <10x64xf32> -> <10x4x64xf32>
  %token = exec.view %tokens[1, 0] : <4xi64> -> <4x64xi64>
  %y = exec.result 0 : <4x64xf32>
  exec.launch @embed(%table, %token) into %y : (<10x4x64xf32>, <4x64xi64>) -> <4x64xf32>
}
