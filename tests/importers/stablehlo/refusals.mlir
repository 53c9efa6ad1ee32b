// RUN: stepc-opt %s --split-input-file --verify-diagnostics

// All that is missing is named at once, and each op only once.
func.func @main(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{stepc does not support stablehlo.cholesky, stablehlo.custom_call @mine, elements of type i4}}
  %0 = "stablehlo.cholesky"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "stablehlo.cholesky"(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-note @+1 {{the first use of stablehlo.custom_call @mine}}
  "stablehlo.custom_call"() <{call_target_name = "mine"}> : () -> ()
  // expected-note @+1 {{the first use of elements of type i4}}
  call @library(%x) : (tensor<2x2xf32>) -> ()
  return
}
func.func private @library(%x: tensor<2x2xf32>) {
  %0 = "stablehlo.convert"(%x) : (tensor<2x2xf32>) -> tensor<2x2xi4> loc("convert")
  return
}

// -----

// expected-error @+1 {{stepc does not support dynamic shapes such as tensor<?x3xf32>}}
func.func @main(%x: tensor<?x3xf32>) {
  return
}

// -----

// expected-error @+1 {{stepc does not support values of type !stablehlo.token}}
func.func @main(%x: !stablehlo.token) {
  return
}

// -----

func.func @main(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{stepc takes StableHLO in MLIR's generic form}}
  %0 = stablehlo.add %x, %x : tensor<2x3xf32>
  return
}

// -----

// expected-error @+1 {{no version of its bytecode or of VHLO}}
"vhlo.func_v1"() : () -> ()

// -----

// expected-error @+1 {{needs a function @main with a body}}
module {
  func.func private @main()
}

// -----

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{@main calls itself, and recursion is not supported}}
  %0 = call @main(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @main(%x: tensor<i1>) {
  // expected-error @+1 {{where the number of trips depends on data}}
  %0 = "stablehlo.while"(%x) ({
  ^bb0(%a: tensor<i1>):
    "stablehlo.return"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>):
    "stablehlo.return"(%a) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @main() {
  %yes = "stablehlo.constant"() <{value = dense<true> : tensor<i1>}> : () -> tensor<i1>
  // expected-error @+1 {{may make at most 1024 trips}}
  %0 = "stablehlo.while"(%yes) ({
  ^bb0(%a: tensor<i1>):
    "stablehlo.return"(%a) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<i1>):
    "stablehlo.return"(%a) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{without eliding large constants}}
  %0 = "stablehlo.constant"() <{value = dense_resource<__elided__> : tensor<2x3xf32>}>
      : () -> tensor<2x3xf32>
  return
}

// -----

func.func @main(%x: tensor<f64>) {
  // expected-error @+1 {{chlo.erf_inv is not supported on f64}}
  %0 = "chlo.erf_inv"(%x) : (tensor<f64>) -> tensor<f64>
  return
}

// -----

func.func @main(%x: tensor<2xf32>, %i: tensor<2xi32>) {
  // expected-error @+1 {{stablehlo.scatter needs unique_indices}}
  %0 = "stablehlo.scatter"(%x, %i, %x) <{scatter_dimension_numbers = #stablehlo.scatter<
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.divide"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<2xf32>, tensor<2xi32>, tensor<2xf32>) -> tensor<2xf32>
  return
}
