// RUN: stepc-interpret %s --input x=1,2,3,4,5,6 | FileCheck %s

// CHECK-LABEL: @launch
// CHECK-NEXT: rank 0 result 0 = [-3, 0, -3, 0, -3, 0]
// CHECK-NEXT: rank 0 result 1 = [4, 5, 6]
exec.kernel @center [3, 2] reduce [1] {
^bb0(%element: f32):
  %largest = train.fold max %element : f32
  %difference = train.sub %element, %largest : f32
  train.yield %difference, %largest : f32, f32
}
exec.program @launch(%x: !exec.view<2x3xf32>) {
  %largest = exec.result 1 : <3x1xf32>
  %centered = exec.result 0 : <3x2xf32>
  %transposed = exec.view %x[1, 3] : <2x3xf32> -> <3x2xf32>
  exec.launch @center(%transposed) into %centered, %largest : (<3x2xf32>) -> <3x2xf32>, <3x1xf32>
}

// -----

// CHECK-LABEL: @matmul
// CHECK-NEXT: rank 0 result 0 = [114, 232, 132, 277]
// CHECK-NEXT: rank 0 result 1 = [14, 77]
// CHECK-NEXT: rank 0 state sum = [1014, 1032, 1032, 1077]
train.state buffer @sum : tensor<2x2xf32> = dense<1000.0>
exec.program @matmul(%x: !exec.view<2x3xf32>) {
  %biased = exec.result 0 : <2x2xf32>
  %batched = exec.result 1 : <2x1x1xf32>
  %sum = exec.state @sum : <2x2xf32>
  %bias = exec.constant dense<[100.0, 200.0]> : tensor<2xf32> : <2xf32>
  %transposed = exec.view %x[1, 3] : <2x3xf32> -> <3x2xf32>
  exec.matmul %x, %transposed bias %bias into %biased : <2x3xf32>, <3x2xf32>, !exec.view<2xf32> -> <2x2xf32>
  exec.matmul %x, %transposed into %sum accumulate : <2x3xf32>, <3x2xf32> -> <2x2xf32>
  %rows = exec.view %x[3, 0, 1] : <2x3xf32> -> <2x1x3xf32>
  %columns = exec.view %x[3, 1, 0] : <2x3xf32> -> <2x3x1xf32>
  exec.matmul %rows, %columns into %batched : <2x1x3xf32>, <2x3x1xf32> -> <2x1x1xf32>
}

// -----

// Indices are clamped, and of two updates that set one element the later wins.
// CHECK-LABEL: @scatter
// CHECK-NEXT: rank 0 state added = [13, 13, 15, 20]
// CHECK-NEXT: rank 0 state set = [3, 2, 5, 6]
train.state buffer @added : tensor<2x2xf32> = dense<10.0>
train.state buffer @set : tensor<2x2xf32> = dense<10.0>
exec.program @scatter(%x: !exec.view<2x3xf32>) {
  %added = exec.state @added : <2x2xf32>
  %set = exec.state @set : <2x2xf32>
  %indices = exec.constant dense<[[1, 1, 0], [9, -1, 1]]> : tensor<2x3xi64> : <2x3xi64>
  exec.scatter add %added[%indices], %x axis 1 : <2x2xf32>, <2x3xi64>, <2x3xf32>
  exec.scatter set %set[%indices], %x axis 1 : <2x2xf32>, <2x3xi64>, <2x3xf32>
}

// -----

// CHECK-LABEL: @bucket
// CHECK-NEXT: rank 0 result 0 = [0, 10, 12, 0, 2, 4, 0]
// CHECK-NEXT: rank 0 result 1 = [0]
// CHECK-NEXT: rank 1 result 0 = [0, 10, 12, 0, 2, 4, 0]
// CHECK-NEXT: rank 1 result 1 = [1]
train.mesh data = 2
exec.program @bucket arena 92 (%x: !exec.view<6xf32>) {
  %out = exec.result 0 : <7xf32>
  %rank_out = exec.result 1 : <i64>
  %head = exec.view %x[1] : <6xf32> -> <2xf32>
  %tail = exec.view %x[1] + 4 : <6xf32> -> <2xf32>
  %bucket = exec.coalesce_tensor at 64 offsets [1, 4] sizes [2, 2]
      copying %tail, %head : <2xf32>, <2xf32> -> <7xf32>
  %done = exec.allreduce sum %bucket over "data" : <7xf32>
  %rank = exec.axis_index "data" : <i64>
  exec.copy %rank into %rank_out : <i64>
  exec.wait %done
  exec.copy %bucket into %out : <7xf32>
}

// -----

// CHECK-LABEL: @loop
// CHECK-NEXT: rank 0 result 0 = [4, 6]
exec.program @loop(%x: !exec.view<6xf32>) {
  %out = exec.result 0 : <2xf32>
  %tail = exec.view %x[1] + 2 : <6xf32> -> <4xf32>
  exec.micro_batches 2 {
    %pair = exec.micro_batch %tail : <4xf32> -> <2xf32>
    %second = exec.view %pair[] + 1 : <2xf32> -> <f32>
    %place = exec.micro_batch %out : <2xf32> -> <f32>
    exec.copy %second into %place : <f32>
  }
}

// -----

// The code is (32767 << 48) + 9 + 2^47.
// CHECK-LABEL: @fault
// CHECK-NEXT: rank 0 fault: token 9 is wrong
exec.program @fault(%x: !exec.view<6xf32>) {
  %code = exec.constant dense<9223231299366420489> : tensor<i64> : <i64>
  exec.report_fault %code [#train.check<"token {} is wrong" at loc(unknown)>] : <i64>
}
