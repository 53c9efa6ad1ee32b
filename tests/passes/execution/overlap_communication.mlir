// RUN: stepc-opt %s --split-input-file --overlap-communication --verify-schedule > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact
// RUN: stepc-opt %t --split-input-file --overlap-communication --plan-memory --verify-schedule \
// RUN:   | stepc-compare %s - --exact

// A planned program is left alone.
// RUN: stepc-opt %s --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --overlap-communication | diff %t.planned -

// Each starts when its gradient is written, and the first is applied before the second is awaited.
// CHECK-LABEL: @early_and_late
// CHECK:      exec.copy %x into %[[FIRST:[0-9]+]]
// CHECK-NEXT: %[[A:.*]] = exec.allreduce sum %[[FIRST]]
// CHECK:      exec.copy %y into %[[SECOND:[0-9]+]]
// CHECK-NEXT: %[[B:.*]] = exec.allreduce sum %[[SECOND]]
// CHECK:      exec.copy %x
// CHECK-NEXT: exec.wait %[[A]]
// CHECK:      exec.copy %[[FIRST]]
// CHECK-NEXT: exec.wait %[[B]]
train.mesh data = 2
exec.program @early_and_late(%x: !exec.view<4xf32>, %y: !exec.view<4xf32>) {
  %first = exec.alloc : <4xf32>
  %second = exec.alloc : <4xf32>
  %r0 = exec.result 0 : <4xf32>
  %r1 = exec.result 1 : <4xf32>
  %r2 = exec.result 2 : <4xf32>
  exec.copy %x into %first : <4xf32>
  exec.copy %y into %second : <4xf32>
  %a = exec.allreduce sum %first over "data" : <4xf32>
  exec.wait %a
  %b = exec.allreduce sum %second over "data" : <4xf32>
  exec.wait %b
  exec.copy %first into %r0 : <4xf32>
  exec.copy %second into %r1 : <4xf32>
  exec.copy %x into %r2 : <4xf32>
}

// -----

// It starts after a read of the rank's own value, and a later write to part of it waits.
// CHECK-LABEL: @hazards
// CHECK:      exec.copy %x
// CHECK:      exec.copy
// CHECK-NEXT: exec.allreduce
// CHECK-NEXT: exec.wait
// CHECK:      exec.copy %y
train.mesh data = 2
exec.program @hazards(%x: !exec.view<4xf32>, %y: !exec.view<2xf32>) {
  %sum = exec.result 0 : <4xf32>
  %own = exec.result 1 : <4xf32>
  exec.copy %x into %sum : <4xf32>
  exec.copy %sum into %own : <4xf32>
  %done = exec.allreduce sum %sum over "data" : <4xf32>
  exec.wait %done
  %odd = exec.view %sum[2] + 1 : <4xf32> -> <2xf32>
  exec.copy %y into %odd : <2xf32>
}

// -----

// A write that has nothing to do with the collective still follows a read that waits for it.
// CHECK-LABEL: @write_after_read
// CHECK: exec.wait
// CHECK: exec.matmul
// CHECK: exec.copy %x
train.mesh data = 2
train.state parameter @w : tensor<2x2xf32>
exec.program @write_after_read(%x: !exec.view<2x2xf32>) {
  %w = exec.state @w : <2x2xf32>
  %sum = exec.alloc : <2x2xf32>
  %out = exec.result 0 : <2x2xf32>
  exec.copy %x into %sum : <2x2xf32>
  %done = exec.allreduce sum %sum over "data" : <2x2xf32>
  exec.wait %done
  exec.matmul %sum, %w into %out : <2x2xf32>, <2x2xf32> -> <2x2xf32>
  exec.copy %x into %w : <2x2xf32>
}

// -----

// Nothing runs ahead of its turn to hide a count of 8 bytes, but it does for 9.
// CHECK-LABEL: @count
// CHECK: exec.wait
// CHECK: exec.copy %y
// CHECK: exec.allreduce {{.*}} <9xi8>
// CHECK: exec.copy %y
// CHECK: exec.wait
train.mesh data = 2
exec.program @count(%x: !exec.view<8xi8>, %y: !exec.view<9xi8>) {
  %count = exec.alloc : <8xi8>
  %larger = exec.alloc : <9xi8>
  %r0 = exec.result 0 : <8xi8>
  %r1 = exec.result 1 : <9xi8>
  %r2 = exec.result 2 : <9xi8>
  exec.copy %x into %count : <8xi8>
  %a = exec.allreduce sum %count over "data" : <8xi8>
  exec.wait %a
  exec.copy %count into %r0 : <8xi8>
  exec.copy %y into %larger : <9xi8>
  %b = exec.allreduce sum %larger over "data" : <9xi8>
  exec.wait %b
  exec.copy %larger into %r1 : <9xi8>
  exec.copy %y into %r2 : <9xi8>
}

// -----

// The first collective starts inside the last micro-batch. One view in the loop has no use.
// CHECK-LABEL: @peeled
// CHECK:      exec.micro_batches 2
// CHECK:      }
// CHECK:      exec.view %x[2, 1] + 8
// CHECK:      exec.matmul
// CHECK-NEXT: exec.allreduce
// CHECK-NEXT: exec.matmul
// CHECK-NEXT: exec.allreduce
train.mesh data = 2
train.state buffer @a : tensor<2x2xf32>
train.state buffer @b : tensor<2x2xf32>
exec.program @peeled(%x: !exec.view<6x2xf32>) {
  %a = exec.state @a : <2x2xf32>
  %b = exec.state @b : <2x2xf32>
  exec.micro_batches 3 {
    %piece = exec.micro_batch %x : <6x2xf32> -> <2x2xf32>
    %unused = exec.view %a[1] : <2x2xf32> -> <2xf32>
    exec.matmul %piece, %piece into %a accumulate : <2x2xf32>, <2x2xf32> -> <2x2xf32>
    exec.matmul %piece, %piece into %b accumulate : <2x2xf32>, <2x2xf32> -> <2x2xf32>
  }
  %first = exec.allreduce sum %a over "data" : <2x2xf32>
  exec.wait %first
  %second = exec.allreduce sum %b over "data" : <2x2xf32>
  exec.wait %second
}

// -----

// CHECK-LABEL: @only_micro_batch
// CHECK-NOT: exec.micro_batches
// CHECK: exec.wait
train.mesh data = 2
exec.program @only_micro_batch(%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <4xf32>
  exec.micro_batches 1 {
    %piece = exec.micro_batch %x : <4xf32> -> <4xf32>
    exec.copy %piece into %out : <4xf32>
  }
  %done = exec.allreduce sum %out over "data" : <4xf32>
  exec.wait %done
}

// -----

// CHECK-LABEL: @no_collective
// CHECK: exec.micro_batches 2
exec.program @no_collective(%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <2xf32>
  exec.micro_batches 2 {
    %piece = exec.micro_batch %x : <4xf32> -> <2xf32>
    exec.copy %piece into %out : <2xf32>
  }
}
