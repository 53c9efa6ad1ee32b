// RUN: stepc-opt %s --split-input-file --check-indices | FileCheck %s

// A pointwise op works on what was broadcast.
// CHECK-LABEL: @broadcasts
// CHECK-NEXT:  %[[EXP:.*]] = train.exp %arg1 : tensor<3xf32>
// CHECK-NEXT:  train.add %arg0, %[[EXP]] : (tensor<2x3xf32>, tensor<3xf32>)
// CHECK-NEXT:  train.return
func.func @broadcasts(%x: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = "stablehlo.broadcast_in_dim"(%b) <{broadcast_dimensions = array<i64: 1>}>
      : (tensor<3xf32>) -> tensor<1x3xf32>
  %1 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64: 0, 1>}>
      : (tensor<1x3xf32>) -> tensor<2x3xf32>
  %2 = "stablehlo.exponential"(%1) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %3 = "stablehlo.add"(%x, %2) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// -----

// A weight's gradient comes out of its product in the weight's layout.
// CHECK-LABEL: @transposed_product
// CHECK:       %[[DW:.*]] = train.matmul {{.*}} (tensor<3x8xbf16>, tensor<8x5xbf16>) -> tensor<3x5xf32>
// CHECK-NEXT:  train.return %[[DW]]
func.func @transposed_product(%dy: tensor<2x4x5xbf16>, %x: tensor<2x4x3xbf16>) -> tensor<3x5xf32> {
  %0 = "stablehlo.dot_general"(%dy, %x) <{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [0, 1], rhs_contracting_dimensions = [0, 1]>}>
      : (tensor<2x4x5xbf16>, tensor<2x4x3xbf16>) -> tensor<5x3xf32>
  %1 = "stablehlo.transpose"(%0) <{permutation = array<i64: 1, 0>}>
      : (tensor<5x3xf32>) -> tensor<3x5xf32>
  return %1 : tensor<3x5xf32>
}

// -----

// Rows have one index each, the table is never rearranged, and no index is a fault.
// CHECK-LABEL: @rows
// CHECK:       train.gather %arg0[{{.*}}] axis 0 : (tensor<9x4xf32>, tensor<6x1xi64>)
// CHECK:       %[[SUM:.*]] = train.scatter add %arg0[{{.*}} (tensor<9x4xf32>, tensor<6x1xi64>, tensor<6x4xf32>)
// CHECK-NEXT:  train.return %[[SUM]]
func.func @rows(%table: tensor<9x4xf32>, %i: tensor<2x3x1xi32>) -> tensor<9x4xf32> {
  %rows = "stablehlo.gather"(%table, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 2>}>
      : (tensor<9x4xf32>, tensor<2x3x1xi32>) -> tensor<2x3x4xf32>
  %sum = "stablehlo.scatter"(%table, %i, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0],
      index_vector_dim = 2>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<9x4xf32>, tensor<2x3x1xi32>, tensor<2x3x4xf32>) -> tensor<9x4xf32>
  return %sum : tensor<9x4xf32>
}

// -----

// A loop is unrolled through its calls, and the rows that it stacks are joined once.
// CHECK-LABEL: @stacking_loop
// CHECK-NEXT:  %[[A:.*]] = train.tanh %arg0
// CHECK-NEXT:  %[[B:.*]] = train.tanh %[[A]]
// CHECK-NEXT:  train.concat %arg0, %[[A]], %[[B]] axis 0
// CHECK-NEXT:  train.return
func.func @stacking_loop(%x: tensor<1xf32>, %empty: tensor<3xf32>) -> tensor<3xf32> {
  %zero = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %one = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
  %three = "stablehlo.constant"() <{value = dense<3> : tensor<i32>}> : () -> tensor<i32>
  %out:3 = "stablehlo.while"(%zero, %x, %empty) ({
  ^bb0(%i: tensor<i32>, %row: tensor<1xf32>, %rows: tensor<3xf32>):
    %more = "stablehlo.compare"(%i, %three)
        <{comparison_direction = #stablehlo<comparison_direction LT>}>
        : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "stablehlo.return"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %row: tensor<1xf32>, %rows: tensor<3xf32>):
    %j = "stablehlo.add"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %next = func.call @layer(%row) : (tensor<1xf32>) -> tensor<1xf32>
    %stack = "stablehlo.dynamic_update_slice"(%rows, %row, %i)
        : (tensor<3xf32>, tensor<1xf32>, tensor<i32>) -> tensor<3xf32>
    "stablehlo.return"(%j, %next, %stack) : (tensor<i32>, tensor<1xf32>, tensor<3xf32>) -> ()
  }) : (tensor<i32>, tensor<1xf32>, tensor<3xf32>) -> (tensor<i32>, tensor<1xf32>, tensor<3xf32>)
  return %out#2 : tensor<3xf32>
}
func.func private @layer(%x: tensor<1xf32>) -> tensor<1xf32> {
  %y = "stablehlo.tanh"(%x) : (tensor<1xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}
