// RUN: stepc-opt %s --split-input-file | stepc-interpret --input 'arg0=1,2;3,10' | FileCheck %s

// Programs for replicas, which JAX no longer writes. tests/jax has those for partitions.

// CHECK-LABEL: @ids
// CHECK-NEXT: rank 0 result 0 = [0]
// CHECK-NEXT: rank 0 result 1 = [0]
// CHECK-NEXT: rank 1 result 0 = [1]
// CHECK-NEXT: rank 1 result 1 = [0]
module attributes {mhlo.num_replicas = 2 : i32} {
  func.func @ids(%x: tensor<2xf32>) -> (tensor<ui32>, tensor<ui32>) {
    %replica = "stablehlo.replica_id"() : () -> tensor<ui32>
    %partition = "stablehlo.partition_id"() : () -> tensor<ui32>
    return %replica, %partition : tensor<ui32>, tensor<ui32>
  }
}

// -----

// The groups alone say how many ranks there are. Groups of one exchange nothing.
// CHECK-LABEL: @groups
// CHECK-NEXT: rank 0 result 0 = [3, 20]
// CHECK-NEXT: rank 0 result 1 = [1, 2, 3, 10]
// CHECK-NEXT: rank 0 result 2 = [3, 20, 3, 20]
// CHECK-NEXT: rank 0 result 3 = [1, 2]
// CHECK: rank 1 result 3 = [3, 10]
!two = tensor<2xf32>
!four = tensor<4xf32>
func.func @groups(%x: !two) -> (!two, !four, !four, !two) {
  %product = "stablehlo.all_reduce"(%x) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.multiply"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (!two) -> !two
  %all:2 = "stablehlo.all_gather"(%x, %product)
      <{all_gather_dim = 0, replica_groups = dense<> : tensor<0x0xi64>}> : (!two, !two) -> (!four, !four)
  %own = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0, replica_groups = dense<[[0], [1]]> : tensor<2x1xi64>}> : (!two) -> !two
  return %product, %all#0, %all#1, %own : !two, !four, !four, !two
}
