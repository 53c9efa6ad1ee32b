// RUN: stepc-opt %s --split-input-file --verify-diagnostics

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{replica_groups must be a matrix of i64}}
  %0 = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{do not run along whole axes}}
  %0 = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0, replica_groups = dense<[[1, 0]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

module attributes {mhlo.num_replicas = 4 : i32} {
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{the mesh of 4 rank(s)}}
  %0 = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<4xf32>
  return
}
}

// -----

module attributes {mhlo.num_partitions = 2 : i32} {
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{only with use_global_device_ids}}
  %0 = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<4xf32>
  return
}
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{a result must hold each rank's operand}}
  %0 = "stablehlo.all_gather"(%x)
      <{all_gather_dim = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{must take a sum, product, maximum or minimum}}
  %0 = "stablehlo.all_reduce"(%x)
      <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.subtract"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf16>) {
  // expected-error @+1 {{in its operands' type}}
  %0 = "stablehlo.all_reduce"(%x)
      <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<2xf16>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{the ranks must divide its dimension evenly}}
  %0 = "stablehlo.reduce_scatter"(%x)
      <{scatter_dimension = 0, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = "stablehlo.add"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    "stablehlo.return"(%c) : (tensor<f32>) -> ()
  }) : (tensor<3xf32>) -> tensor<1xf32>
  return
}

// -----

// expected-error @+1 {{both replicas and partitions}}
module attributes {mhlo.num_partitions = 2 : i32, mhlo.num_replicas = 2 : i32} {
  func.func @main() {
    %0 = "stablehlo.replica_id"() : () -> tensor<ui32>
    return
  }
}

// -----

"sdy.mesh"() <{mesh = #sdy.mesh<["i"=2], device_ids=[1, 0]>, sym_name = "mesh"}> : () -> ()
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs shardings by whole axes of a named mesh}}
  %0 = "sdy.manual_computation"(%x) <{manual_axes = #sdy<manual_axes{"i"}>,
      in_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>,
      out_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>}> ({
  ^bb0(%part: tensor<1xf32>):
    "sdy.return"(%part) : (tensor<1xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

"sdy.mesh"() <{mesh = #sdy.mesh<["i"=2]>, sym_name = "mesh"}> : () -> ()
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs in_shardings for each tensor}}
  %0 = "sdy.manual_computation"(%x) <{manual_axes = #sdy<manual_axes{"i"}>,
      in_shardings = #sdy.sharding_per_value<[<@mesh, [{"i":(1)2}]>]>,
      out_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>}> ({
  ^bb0(%part: tensor<1xf32>):
    "sdy.return"(%part) : (tensor<1xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

"sdy.mesh"() <{mesh = #sdy.mesh<["i"=2]>, sym_name = "mesh"}> : () -> ()
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{a sharding must have its tensor's rank}}
  %0 = "sdy.manual_computation"(%x) <{manual_axes = #sdy<manual_axes{"i"}>,
      in_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}, {}]>]>,
      out_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>}> ({
  ^bb0(%part: tensor<1xf32>):
    "sdy.return"(%part) : (tensor<1xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

"sdy.mesh"() <{mesh = #sdy.mesh<["i"=3]>, sym_name = "mesh"}> : () -> ()
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{the ranks must divide a dimension evenly}}
  %0 = "sdy.manual_computation"(%x) <{manual_axes = #sdy<manual_axes{"i"}>,
      in_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>,
      out_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>}> ({
  ^bb0(%part: tensor<1xf32>):
    "sdy.return"(%part) : (tensor<1xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

"sdy.mesh"() <{mesh = #sdy.mesh<["i"=2]>, sym_name = "mesh"}> : () -> ()
func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{its body must give a part of each result}}
  %0 = "sdy.manual_computation"(%x) <{manual_axes = #sdy<manual_axes{"i"}>,
      in_shardings = #sdy.sharding_per_value<[<@mesh, [{"i"}]>]>,
      out_shardings = #sdy.sharding_per_value<[<@mesh, [{}]>]>}> ({
  ^bb0(%part: tensor<1xf32>):
    "sdy.return"(%part) : (tensor<1xf32>) -> ()
  }) : (tensor<2xf32>) -> tensor<2xf32>
  return
}
