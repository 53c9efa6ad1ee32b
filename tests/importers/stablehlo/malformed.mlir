// RUN: stepc-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{stablehlo.add is malformed: it takes 2 operands}}
  %0 = "stablehlo.add"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{its operands differ in type}}
  %0 = "stablehlo.add"(%x, %s) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{it gives (tensor<2x3xf32>), not (tensor<2x3xi32>)}}
  %0 = "stablehlo.tanh"(%x) : (tensor<2x3xf32>) -> tensor<2x3xi32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{comparison_direction is unknown}}
  %0 = "stablehlo.compare"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permutation must be distinct axes}}
  %0 = "stablehlo.transpose"(%x) <{permutation = array<i64: 1, 1>}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permutation must be a list of i64}}
  %0 = "stablehlo.transpose"(%x) <{permutation = dense<0> : tensor<1000000000xi64>}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{broadcast_dimensions do not fit}}
  %0 = "stablehlo.broadcast_in_dim"(%x) <{broadcast_dimensions = array<i64: 1, 0>}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{its bounds do not fit}}
  %0 = "stablehlo.slice"(%x) <{start_indices = array<i64: 0, 0>, limit_indices = array<i64: 2, 3>,
      strides = array<i64: 1, 0>}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{its padding is out of range}}
  %0 = "stablehlo.pad"(%x, %s) <{edge_padding_low = array<i64: 0, 0>,
      edge_padding_high = array<i64: 0, 0>, interior_padding = array<i64: 0, 1099511627776>}>
      : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{it needs a start for each axis}}
  %0 = "stablehlo.dynamic_slice"(%x) <{slice_sizes = array<i64: 2, 3>}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{its dimension numbers do not fit}}
  %0 = "stablehlo.dot_general"(%x, %x) <{dot_dimension_numbers = #stablehlo.dot<
      lhs_contracting_dimensions = [2], rhs_contracting_dimensions = [0]>}>
      : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{dimension_numbers cannot be read}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], new_field = [0]>}>
      : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{its dimension numbers do not fit}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 3>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [2]>}>
      : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{its windows do not fit its operand}}
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 4>, dimension_numbers =
      #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0]>}>
      : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{its body must take two elements of each result}}
  %0 = "stablehlo.reduce"(%x, %s) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "stablehlo.return"(%c) : (tensor<i32>) -> ()
  }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{it names no function}}
  %0 = "stablehlo.composite"(%x) <{decomposition = @missing}>
      : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%i: tensor<i32>) {
  // expected-error @+1 {{must be one block that ends in a return}}
  %0 = "stablehlo.case"(%i) ({}) : (tensor<i32>) -> tensor<i32>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{its operands do not make up its result}}
  %0:2 = "stablehlo.concatenate"() <{dimension = 0 : i64}> : () -> (tensor<0xf32>, tensor<1xf32>)
  return
}

// -----

// expected-error @+1 {{tf.aliasing_output of argument 0 must name a result of its type}}
func.func @main(%x: tensor<f32> {tf.aliasing_output = -1 : i32}) -> tensor<f32> {
  return %x : tensor<f32>
}
