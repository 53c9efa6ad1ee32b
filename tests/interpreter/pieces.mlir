// RUN: stepc-interpret %s --input 'x=1,2,3,4;10,20,30,40;100,200,300,400' --state m=5,6,7,8 \
// RUN:   | FileCheck %s
// RUN: stepc-opt %s --convert-to-exec --plan-memory \
// RUN:   | stepc-interpret --input 'x=1,2,3,4;10,20,30,40;100,200,300,400' --state m=5,6,7,8 \
// RUN:   | FileCheck %s

// Four elements on three ranks: the last piece is all padding. A sharded state is shown whole.
// CHECK:      rank 0 result 0 = [1, 2]
// CHECK-NEXT: rank 0 result 1 = [111, 222]
// CHECK-NEXT: rank 0 result 2 = [5, 6, 7, 8]
// CHECK-NEXT: rank 0 state m = [111, 222, 333, 444]
// CHECK-NEXT: rank 1 result 0 = [30, 40]
// CHECK-NEXT: rank 1 result 1 = [333, 444]
// CHECK:      rank 2 result 0 = [0, 0]
// CHECK-NEXT: rank 2 result 1 = [0, 0]
// CHECK-NEXT: rank 2 result 2 = [5, 6, 7, 8]
// CHECK-NEXT: rank 2 state m = [111, 222, 333, 444]
train.mesh data = 3
train.state optimizer @m : tensor<2x2xf32> sharded
train.step @pieces(%x: tensor<2x2xf32>) {
  %own = train.shard %x over "data" : (tensor<2x2xf32>) -> tensor<2xf32>
  %sum = train.reduce_scatter sum %x over "data" : (tensor<2x2xf32>) -> tensor<2xf32>
  %m = train.read @m : tensor<2xf32>
  %whole = train.all_gather %m over "data" : (tensor<2xf32>) -> tensor<2x2xf32>
  train.commit @m = %sum : tensor<2xf32>
  train.return %own, %sum, %whole : tensor<2xf32>, tensor<2xf32>, tensor<2x2xf32>
}
