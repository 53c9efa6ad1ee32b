// RUN: stepc-interpret %s --input 'x=1,0;2,nan;3,0;4,0;5,0;6,0' \
// RUN:   --input 'tiny=1;5.0e-8;5.0e-8;5.0e-8;5.0e-8;1' | FileCheck %s

// The groups are (0, 3), (1, 4) and (2, 5) along data, and (0, 1, 2) and (3, 4, 5) along model.
// CHECK:      rank 0 result 0 = [5, 0]
// CHECK-NEXT: rank 0 result 1 = [3, nan]
// CHECK-NEXT: rank 0 result 2 = [1, nan]
// CHECK-NEXT: rank 0 result 3 = [4, 0]
// CHECK-NEXT: rank 0 result 4 = [0]
// CHECK-NEXT: rank 0 result 5 = [0]
// CHECK:      rank 5 result 0 = [9, 0]
// CHECK-NEXT: rank 5 result 1 = [6, 0]
// CHECK-NEXT: rank 5 result 2 = [4, 0]
// CHECK-NEXT: rank 5 result 3 = [18, 0]
// CHECK-NEXT: rank 5 result 4 = [4]
// CHECK-NEXT: rank 5 result 5 = [1.192093e-07]
train.mesh data = 2, model = 3
train.step @mesh(%x: tensor<2xf32>, %tiny: tensor<f32>) {
  %sum = train.allreduce sum %x over "data" : tensor<2xf32>
  %max = train.allreduce max %x over "model" : tensor<2xf32>
  %min = train.allreduce min %x over "model" : tensor<2xf32>
  %product = train.allreduce product %x over "data" : tensor<2xf32>
  %column = train.axis_index "model" : tensor<i64>
  %twice = train.allreduce sum %column over "data" : tensor<i64>
  // In rank order, (1 + tiny) + tiny rounds to 1 but (tiny + tiny) + 1 does not.
  %total = train.allreduce sum %tiny over "model" : tensor<f32>
  %one = train.constant dense<1.0> : tensor<f32>
  %excess = train.sub %total, %one : tensor<f32>
  train.return %sum, %max, %min, %product, %twice, %excess
      : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<i64>, tensor<f32>
}
