// RUN: stepc-interpret %s --input x=1,2,3,4 --steps 2 | FileCheck %s

// A read sees the old value, wherever it stands.
// CHECK-LABEL: step 1 of @state
// CHECK-NEXT: rank 0 result 0 = [10, 10, 10, 10]
// CHECK-NEXT: rank 0 state kept = [7]
// CHECK-NEXT: rank 0 state sum = [11, 12, 13, 14]
// CHECK-NEXT: step 2 of @state
// CHECK-NEXT: rank 0 result 0 = [11, 12, 13, 14]
// CHECK-NEXT: rank 0 state kept = [7]
// CHECK-NEXT: rank 0 state sum = [12, 14, 16, 18]
train.state buffer @sum : tensor<4xf32> = dense<10.0>
train.state setting @kept : tensor<i64> = dense<7>
train.step @state(%x: tensor<4xf32>) {
  %sum = train.read @sum : tensor<4xf32>
  %next = train.add %sum, %x : tensor<4xf32>
  train.commit @sum = %next : tensor<4xf32>
  %again = train.read @sum : tensor<4xf32>
  train.return %again : tensor<4xf32>
}

// -----

// CHECK-LABEL: step 1 of @loop
// CHECK-NEXT: rank 0 result 0 = [4, 6]
// CHECK-NEXT: rank 0 result 1 = [1, 2]
// CHECK-NEXT: rank 0 result 2 = [1, 4, 9, 16]
train.step @loop(%x: tensor<4xf32>) {
  %zero = train.constant dense<0.0> : tensor<2xf32>
  %out:3 = train.micro_batches 2 (%zero, %zero)
      : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>, tensor<4xf32>) {
  ^bb0(%sum: tensor<2xf32>, %earlier: tensor<2xf32>):
    %piece = train.micro_batch %x : (tensor<4xf32>) -> tensor<2xf32>
    %next = train.add %sum, %piece : tensor<2xf32>
    %square = train.mul %piece, %piece : tensor<2xf32>
    train.yield %next, %sum, %square : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
  }
  train.return %out#0, %out#1, %out#2 : tensor<2xf32>, tensor<2xf32>, tensor<4xf32>
}

// -----

// The code is ((32767 - 1) << 48) - 5 + 2^47.
// CHECK-LABEL: step 1 of @fault
// CHECK-NEXT: rank 0 fault: label -5 is wrong
train.step @fault(%x: tensor<4xf32>) {
  %code = train.constant dense<9222949824389709819> : tensor<i64>
  train.report_fault %code [#train.check<"token {} is wrong" at loc(unknown)>,
                            #train.check<"label {} is wrong" at loc(unknown)>] : tensor<i64>
  train.return
}
