// RUN: stepc-opt %s --split-input-file --plan-memory --verify-schedule > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact
// RUN: stepc-opt %t --split-input-file --plan-memory | diff %t -

// A buffer is live from its first access, wherever it is declared, to its last.
// CHECK-LABEL: @chain arena 512
// CHECK-NEXT: exec.alloc at 0
// CHECK-NEXT: exec.alloc at 256
// CHECK-NEXT: exec.alloc at 0
exec.program @chain(%x: !exec.view<64xf32>) {
  %a = exec.alloc : <64xf32>
  %b = exec.alloc : <64xf32>
  %c = exec.alloc : <64xf32>
  %out = exec.result 0 : <64xf32>
  exec.copy %x into %a : <64xf32>
  exec.copy %a into %b : <64xf32>
  exec.copy %b into %c : <64xf32>
  exec.copy %c into %out : <64xf32>
}

// -----

// One byte more than 256 takes 512. Two holes that touch make one.
// CHECK-LABEL: @holes arena 768
// CHECK-NEXT: exec.alloc at 0
// CHECK-NEXT: exec.alloc at 256
// CHECK-NEXT: exec.alloc at 512
// CHECK-NEXT: exec.alloc at 0
exec.program @holes(%x: !exec.view<256xi8>, %y: !exec.view<257xi8>) {
  %a = exec.alloc : <256xi8>
  %b = exec.alloc : <256xi8>
  %c = exec.alloc : <256xi8>
  %large = exec.alloc : <257xi8>
  %r0 = exec.result 0 : <256xi8>
  %r1 = exec.result 1 : <257xi8>
  exec.copy %x into %a : <256xi8>
  exec.copy %x into %b : <256xi8>
  exec.copy %b into %c : <256xi8>
  exec.copy %a into %r0 : <256xi8>
  exec.copy %y into %large : <257xi8>
  exec.copy %large into %r1 : <257xi8>
  exec.copy %c into %r0 : <256xi8>
}

// -----

// Nothing reads the sum, but its memory is in use until the wait.
// CHECK-LABEL: @in_flight arena 512
train.mesh data = 2
exec.program @in_flight(%x: !exec.view<4xf32>) {
  %sum = exec.alloc : <4xf32>
  %other = exec.alloc : <4xf32>
  %out = exec.result 0 : <4xf32>
  exec.copy %x into %sum : <4xf32>
  %done = exec.allreduce sum %sum over "data" : <4xf32>
  exec.copy %x into %other : <4xf32>
  exec.wait %done
  exec.copy %other into %out : <4xf32>
}

// -----

// The next micro-batch reads the outer buffer again, so the inner one cannot take its place.
// CHECK-LABEL: @loop arena 512
exec.program @loop(%x: !exec.view<4xf32>, %y: !exec.view<4xf32>) {
  %outer = exec.alloc : <4xf32>
  %r0 = exec.result 0 : <4xf32>
  %r1 = exec.result 1 : <4xf32>
  exec.copy %x into %outer : <4xf32>
  exec.micro_batches 2 {
    exec.copy %outer into %r0 : <4xf32>
    %inner = exec.alloc : <4xf32>
    exec.copy %y into %inner : <4xf32>
    exec.copy %inner into %r1 : <4xf32>
  }
}

// -----

// A bucket's gaps are written where it is declared, before the other buffer is done with.
// CHECK-LABEL: @bucket arena 512
exec.program @bucket(%x: !exec.view<4xf32>) {
  %other = exec.alloc : <4xf32>
  %r0 = exec.result 0 : <4xf32>
  %r1 = exec.result 1 : <6xf32>
  exec.copy %x into %other : <4xf32>
  %bucket = exec.coalesce_tensor offsets [2] sizes [4] -> <6xf32>
  exec.copy %other into %r0 : <4xf32>
  %slot = exec.view %bucket[1] + 2 : <6xf32> -> <4xf32>
  exec.copy %x into %slot : <4xf32>
  exec.copy %bucket into %r1 : <6xf32>
}

// -----

// An earlier plan is replaced.
// CHECK-LABEL: @planned arena 256
// CHECK-NEXT: exec.alloc at 0
exec.program @planned arena 4096 (%x: !exec.view<4xf32>) {
  %a = exec.alloc at 1024 : <4xf32>
  %out = exec.result 0 : <4xf32>
  exec.copy %x into %a : <4xf32>
  exec.copy %a into %out : <4xf32>
}

// -----

// A buffer that is empty, or that nothing touches, takes no room.
// CHECK-LABEL: @no_room arena 0
exec.program @no_room(%none: !exec.view<0xf32>) {
  %unused = exec.alloc : <1000xf32>
  %empty = exec.alloc : <0xf32>
  exec.copy %none into %empty : <0xf32>
}

// -----

// In order of birth, the large buffer would not fit the hole that the first leaves.
// CHECK-LABEL: @live_peak arena 768
exec.program @live_peak(%x: !exec.view<64xf32>) {
  %out = exec.result 0 : <2x64xf32>
  %first = exec.alloc : <64xf32>
  %second = exec.alloc : <64xf32>
  %large = exec.alloc : <2x64xf32>
  %twice = exec.view %second[0, 1] : <64xf32> -> <2x64xf32>
  exec.copy %x into %first : <64xf32>
  exec.copy %first into %second : <64xf32>
  exec.copy %twice into %large : <2x64xf32>
  exec.copy %large into %out : <2x64xf32>
}
