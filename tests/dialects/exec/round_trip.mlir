// Every exec op and loop op, in its own syntax and in the generic one.
// RUN: stepc-opt %s > %t
// RUN: FileCheck %s < %t
// RUN: stepc-opt %t | diff %t -
// RUN: stepc-opt %s --mlir-print-op-generic | stepc-opt | diff %t -
// RUN: stepc-opt %s --emit-bytecode | stepc-opt | diff %t -

train.mesh data = 2
train.state parameter @w : tensor<2x2xf32>

// CHECK: exec.kernel @sum [2, 2] reduce [1] {
exec.kernel @sum [2, 2] reduce [1] {
^bb0(%element: f32):
  %sum = train.fold sum %element : f32
  train.yield %element, %sum : f32, f32
}

// CHECK: exec.kernel @one [] {
exec.kernel @one [] {
  %one = train.constant 1 : i64
  train.yield %one : i64
}

// CHECK-LABEL: exec.program @buffers arena 1024
// CHECK-SAME: (%x: !exec.view<4xbf16>, %flag: !exec.view<i1>)
exec.program @buffers arena 1024 (%x: !exec.view<4xbf16>, %flag: !exec.view<i1>) {
  // CHECK-NEXT: exec.state @w : <2x2xf32>
  %w = exec.state @w : <2x2xf32>
  // CHECK-NEXT: exec.result 0 : <0xi8>
  %out = exec.result 0 : <0xi8>
  // CHECK-NEXT: exec.constant dense<[1, 2]> : tensor<2xi32> : <2xi32>
  %constant = exec.constant dense<[1, 2]> : tensor<2xi32> : <2xi32>
  // CHECK-NEXT: exec.axis_index "data" : <i64>
  %rank = exec.axis_index "data" : <i64>
  // CHECK-NEXT: exec.alloc at 256 : <3xf64>
  %memory = exec.alloc at 256 : <3xf64>
  // CHECK-NEXT: exec.view %x[0, 2] + 1 : <4xbf16> -> <3x2xbf16>
  %odd = exec.view %x[0, 2] + 1 : <4xbf16> -> <3x2xbf16>
  // CHECK-NEXT: exec.coalesce_tensor at 512 offsets [0, 8] sizes [4, 4] copying %x, %x : <4xbf16>, <4xbf16> -> <12xbf16>
  %full = exec.coalesce_tensor at 512 offsets [0, 8] sizes [4, 4]
      copying %x, %x : <4xbf16>, <4xbf16> -> <12xbf16>
  // CHECK-NEXT: exec.coalesce_tensor offsets [1] sizes [2] -> <3xf16>
  %empty = exec.coalesce_tensor offsets [1] sizes [2] -> <3xf16>
}

// CHECK-LABEL: exec.program @commands
exec.program @commands(%x: !exec.view<2x2xf32>, %b: !exec.view<2xf32>, %i: !exec.view<2x2xi8>) {
  %w = exec.state @w : <2x2xf32>
  %sums = exec.alloc : <2x1xf32>
  %code = exec.alloc : <i64>
  // CHECK: exec.launch @sum(%[[W:[0-9]+]]) into %[[W]], %{{.*}} : (<2x2xf32>) -> <2x2xf32>, <2x1xf32>
  exec.launch @sum(%w) into %w, %sums : (<2x2xf32>) -> <2x2xf32>, <2x1xf32>
  // CHECK-NEXT: exec.launch @one() into %[[CODE:.*]] : () -> <i64>
  exec.launch @one() into %code : () -> <i64>
  // CHECK-NEXT: exec.matmul %x, %x bias %b into %[[W]] accumulate :
  exec.matmul %x, %x bias %b into %w accumulate
      : <2x2xf32>, <2x2xf32>, !exec.view<2xf32> -> <2x2xf32>
  // CHECK-NEXT: exec.scatter add %[[W]][%i], %x axis 1 : <2x2xf32>, <2x2xi8>, <2x2xf32>
  exec.scatter add %w[%i], %x axis 1 : <2x2xf32>, <2x2xi8>, <2x2xf32>
  // CHECK-NEXT: %[[DONE:.*]] = exec.allreduce max %[[W]] over "data" : <2x2xf32>
  %done = exec.allreduce max %w over "data" : <2x2xf32>
  // CHECK-NEXT: exec.wait %[[DONE]]
  exec.wait %done
  // CHECK-NEXT: exec.report_fault %[[CODE]] [#train.check<"token {}" at
  exec.report_fault %code [#train.check<"token {}" at loc(unknown)>] : <i64>
  // CHECK-NEXT: exec.micro_batches 2 {
  exec.micro_batches 2 {
    // CHECK-NEXT: %[[ROW:.*]] = exec.micro_batch %[[W]] : <2x2xf32> -> <2xf32>
    %row = exec.micro_batch %w : <2x2xf32> -> <2xf32>
    // CHECK-NEXT: exec.copy %b into %[[ROW]] : <2xf32>
    exec.copy %b into %row : <2xf32>
  }
}

// CHECK-LABEL: train.step @loop
train.step @loop(%x: tensor<4xf32>, %start: tensor<2xf32>) {
  // CHECK-NEXT: train.micro_batches 2 (%start) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2x2xf32>) {
  %r:2 = train.micro_batches 2 (%start) : (tensor<2xf32>) -> (tensor<2xf32>, tensor<2x2xf32>) {
  ^bb0(%carried: tensor<2xf32>):
    // CHECK: train.micro_batch %x : (tensor<4xf32>) -> tensor<2xf32>
    %piece = train.micro_batch %x : (tensor<4xf32>) -> tensor<2xf32>
    train.yield %piece, %carried : tensor<2xf32>, tensor<2xf32>
  }
  // CHECK: train.batched %{{.*}} axis 1 : tensor<2x2xf32>
  %declared = train.batched %r#1 axis 1 : tensor<2x2xf32>
  train.return
}
