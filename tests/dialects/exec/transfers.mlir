// The ops of pipelines and sharded state, in their own syntax and in the generic one.
// RUN: stepc-opt %s > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %t | diff %t -
// RUN: stepc-opt %s --mlir-print-op-generic | stepc-opt | diff %t -

train.mesh stage = 2, data = 2

// CHECK: exec.program @first stage 0 arena 512 (
exec.program @first stage 0 arena 512(%x: !exec.view<4x8xf32>, %y: !exec.view<7xf32>) {
  // CHECK: exec.micro_batches 4 ahead 2 {
  exec.micro_batches 4 ahead 2 {
    // CHECK: exec.alloc at 0 stride 256 : <7xf32>
    %back = exec.alloc at 0 stride 256 : <7xf32>
    // CHECK: exec.send %y to 1 over "stage" : <7xf32>
    %sent = exec.send %y to 1 over "stage" : <7xf32>
    // CHECK: exec.receive %{{.*}} from 1 over "stage" : <7xf32>
    %received = exec.receive %back from 1 over "stage" : <7xf32>
    // CHECK: exec.turn
    exec.turn
    exec.wait %received
    exec.wait %sent
  }
  %p = exec.alloc : <16xf32>
  %q = exec.alloc : <4xf32>
  %whole = exec.alloc : <7xf32>
  // CHECK: exec.reduce_scatter sum %x, %y into {{.*}} over "data" : <4x8xf32>, <7xf32> -> <16xf32>, <4xf32>
  %0 = exec.reduce_scatter sum %x, %y into %p, %q over "data" : <4x8xf32>, <7xf32> -> <16xf32>, <4xf32>
  // CHECK: exec.all_gather %{{.*}} into %{{.*}} over "data" : <4xf32> -> <7xf32>
  %1 = exec.all_gather %q into %whole over "data" : <4xf32> -> <7xf32>
  // CHECK: exec.shard %y into %{{.*}} over "data" : <7xf32> -> <4xf32>
  exec.shard %y into %q over "data" : <7xf32> -> <4xf32>
}
