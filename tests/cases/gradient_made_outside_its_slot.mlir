// What goes into the bucket is a reshape, a transpose, a constant, an input, and one value twice.

// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | stepc-interpret --input 'x=1,2,3,4;10,0,0,0' \
// RUN:   | FileCheck %s
// RUN: stepc-opt %s --stepc-pipeline=ranks=2 | FileCheck %s --check-prefix BUCKETS

// The bits are those of a program without buckets.
// RUN: stepc-opt %s --stepc-pipeline="ranks=3 disable=fuse-allreduce" -o %t.3
// RUN: stepc-opt %s --stepc-pipeline=ranks=3 | stepc-compare %t.3 - --exact
// RUN: stepc-opt %s --stepc-pipeline="ranks=4 disable=fuse-allreduce" -o %t.4
// RUN: stepc-opt %s --stepc-pipeline=ranks=4 | stepc-compare %t.4 - --exact

// CHECK:      rank 1 result 0 = [101, 4, 9, 16]
// CHECK-NEXT: rank 1 result 1 = [107, 15, 10, 22]
// CHECK-NEXT: rank 1 result 2 = [3, 3, 3]
// CHECK-NEXT: rank 1 result 3 = [11, 2, 3, 4]
// CHECK-NEXT: rank 1 result 4 = [-11, -2, -3, -4]
// CHECK-NEXT: rank 1 result 5 = [-11, -2, -3, -4]
// CHECK-NEXT: rank 1 result 6 = [-10, 0, 0, 0]

// BUCKETS: exec.allreduce
// BUCKETS-NOT: exec.allreduce

!matrix = tensor<2x2xf32>
train.step @train(%x: !matrix) {
  %squares = train.mul %x, %x : !matrix
  %reshaped = train.reshape %squares : (!matrix) -> tensor<4xf32>
  %product = train.matmul %x, %x : (!matrix, !matrix) -> !matrix
  %transposed = train.transpose %product [1, 0] : (!matrix) -> !matrix
  %constant = train.constant dense<1.5> : tensor<3xf32>
  %shared = train.neg %x : !matrix
  %0 = train.allreduce sum %reshaped over "data" : tensor<4xf32>
  %1 = train.allreduce sum %transposed over "data" : !matrix
  %2 = train.allreduce sum %constant over "data" : tensor<3xf32>
  %3 = train.allreduce sum %x over "data" : !matrix
  %4 = train.allreduce sum %shared over "data" : !matrix
  %5 = train.allreduce sum %shared over "data" : !matrix
  train.return %0, %1, %2, %3, %4, %5, %shared
      : tensor<4xf32>, !matrix, tensor<3xf32>, !matrix, !matrix, !matrix, !matrix
}
