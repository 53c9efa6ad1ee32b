// RUN: stepc-opt %s --split-input-file | stepc-interpret | FileCheck %s

// What JAX cannot be made to write. The rest is compared with JAX in tests/jax.

// CHECK-LABEL: @hexadecimal
// CHECK-NEXT: result 0 = [1, -2]
// CHECK-NEXT: result 1 = [1, 0, 1, 0, 0, 0, 0, 0, 1]
// CHECK-NEXT: result 2 = [1, 0, 1, 0, 0, 0, 0, 0, 1]
func.func @hexadecimal() -> (tensor<2xf16>, tensor<9xi1>, tensor<9xi1>) {
  %halves = "stablehlo.constant"() <{value = dense<"0x003C00C0"> : tensor<2xf16>}> : () -> tensor<2xf16>
  %bits = "stablehlo.constant"() <{value = dense<"0x0501"> : tensor<9xi1>}> : () -> tensor<9xi1>
  %bytes = "stablehlo.constant"() <{value = dense<"0x010001000000000001"> : tensor<9xi1>}>
      : () -> tensor<9xi1>
  return %halves, %bits, %bytes : tensor<2xf16>, tensor<9xi1>, tensor<9xi1>
}

// -----

// -NaN < -inf, -0 < 0 and inf < NaN, but a NaN equals itself.
// CHECK-LABEL: @total_order
// CHECK-NEXT: result 0 = [1, 1, 1, 0]
func.func @total_order() -> tensor<4xi1> {
  %a = "stablehlo.constant"() <{value = dense<[0xFFC0, -0.0, 0x7F80, 0x7FC0]> : tensor<4xbf16>}>
      : () -> tensor<4xbf16>
  %b = "stablehlo.constant"() <{value = dense<[0xFF80, 0.0, 0x7FC0, 0x7FC0]> : tensor<4xbf16>}>
      : () -> tensor<4xbf16>
  %less = "stablehlo.compare"(%a, %b) <{compare_type = #stablehlo<comparison_type TOTALORDER>,
      comparison_direction = #stablehlo<comparison_direction LT>}>
      : (tensor<4xbf16>, tensor<4xbf16>) -> tensor<4xi1>
  return %less : tensor<4xi1>
}

// -----

// CHECK-LABEL: @integer_power
// CHECK-NEXT: result 0 = [-8, 1, 0, -1, 1, -13]
func.func @integer_power() -> tensor<6xi8> {
  %a = "stablehlo.constant"() <{value = dense<[-2, 0, 2, -1, -1, 3]> : tensor<6xi8>}> : () -> tensor<6xi8>
  %b = "stablehlo.constant"() <{value = dense<[3, 0, -1, -3, -2, 5]> : tensor<6xi8>}> : () -> tensor<6xi8>
  %c = "stablehlo.power"(%a, %b) : (tensor<6xi8>, tensor<6xi8>) -> tensor<6xi8>
  return %c : tensor<6xi8>
}

// -----

// The body may be wider than the input, and the initial value counts once.
// CHECK-LABEL: @widening_sum
// CHECK-NEXT: result 0 = [607]
func.func @widening_sum() -> tensor<ui32> {
  %x = "stablehlo.constant"() <{value = dense<[250, 100, 250]> : tensor<3xui8>}> : () -> tensor<3xui8>
  %seven = "stablehlo.constant"() <{value = dense<7> : tensor<ui8>}> : () -> tensor<ui8>
  %sum = "stablehlo.reduce"(%x, %seven) ({
  ^bb0(%a: tensor<ui32>, %b: tensor<ui32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<ui32>, tensor<ui32>) -> tensor<ui32>
    "stablehlo.return"(%c) : (tensor<ui32>) -> ()
  }) {dimensions = dense<0> : tensor<1xi64>} : (tensor<3xui8>, tensor<ui8>) -> tensor<ui32>
  return %sum : tensor<ui32>
}

// -----

// The vectors of indices are the columns: (0, 2), (1, 0) and (9, -9), which is clamped.
// CHECK-LABEL: @vectors_first
// CHECK-NEXT: result 0 = [3, 4, 4]
func.func @vectors_first() -> tensor<3xi32> {
  %x = "stablehlo.constant"() <{value = dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>}>
      : () -> tensor<2x3xi32>
  %i = "stablehlo.constant"() <{value = dense<[[0, 1, 9], [2, 0, -9]]> : tensor<2x3xi32>}>
      : () -> tensor<2x3xi32>
  %y = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 1>, dimension_numbers =
      #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1]>}>
      : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// -----

// CHECK-LABEL: @regions
// CHECK-NEXT: result 0 = [0, -1, -4]
func.func @regions() -> tensor<3xi32> {
  %x = "stablehlo.iota"() <{iota_dimension = 0 : i64}> : () -> tensor<3xi32>
  %no = "stablehlo.constant"() <{value = dense<false> : tensor<i1>}> : () -> tensor<i1>
  %y = "stablehlo.if"(%no) ({
    "stablehlo.return"(%x) : (tensor<3xi32>) -> ()
  }, {
    %z = "stablehlo.map"(%x) <{dimensions = array<i64: 0>}> ({
    ^bb0(%a: tensor<i32>):
      %b = "stablehlo.composite"(%a) <{name = "my.op", decomposition = @minus_square}>
          : (tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%b) : (tensor<i32>) -> ()
    }) : (tensor<3xi32>) -> tensor<3xi32>
    "stablehlo.return"(%z) : (tensor<3xi32>) -> ()
  }) : (tensor<i1>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}
func.func private @minus_square(%x: tensor<i32>) -> tensor<i32> {
  %0 = "chlo.square"(%x) : (tensor<i32>) -> tensor<i32>
  %1 = "stablehlo.negate"(%0) : (tensor<i32>) -> tensor<i32>
  return %1 : tensor<i32>
}
