// RUN: stepc-opt %s --split-input-file | FileCheck %s
// RUN: stepc-opt %s --split-input-file --pass-pipeline='builtin.module(decompose)' | FileCheck %s

// Aliased arguments are states, and the other arguments and results keep their order.
// CHECK:      module @jit_step attributes {train.unsigned = [@state.1, "arg4", "1"]}
// CHECK-NEXT: train.state parameter @state.0.w : tensor<2xf32>
// CHECK-NEXT: train.state optimizer @state.0.m : tensor<2xf32>
// CHECK-NEXT: train.state buffer @state.1 : tensor<i32>
// CHECK-NEXT: train.step @main(%x: tensor<2xf32>, %arg4: tensor<i8>)
// CHECK-DAG:  %[[W:.*]] = train.read @state.0.w
// CHECK-DAG:  %[[M:.*]] = train.read @state.0.m
// CHECK:      %[[Y:.*]] = train.mul %[[W]], %x
// CHECK:      train.commit @state.0.w = %[[M]]
// CHECK:      train.commit @state.0.m = %x
// CHECK:      train.return %[[Y]], %arg4
"builtin.module"() <{sym_name = "jit_step"}> ({
  "sdy.mesh"() <{mesh = #sdy.mesh<[]>, sym_name = "empty_mesh"}> : () -> ()
  "func.func"() <{
    arg_attrs = [{tf.aliasing_output = 2 : i32}, {jax.buffer_donor = true},
                 {tf.aliasing_output = 1 : i32}, {mhlo.sharding = "{replicated}"}, {}],
    function_type = (tensor<2xf32>, tensor<2xf32>, tensor<ui32>, tensor<2xf32>, tensor<ui8>)
        -> (tensor<2xf32>, tensor<ui32>, tensor<2xf32>, tensor<2xf32>, tensor<ui8>),
    sym_name = "main"}> ({
  ^bb0(%w: tensor<2xf32> loc("state[0]['w']"), %m: tensor<2xf32> loc("state[0]['m']"),
       %count: tensor<ui32> loc("state[1]"), %x: tensor<2xf32> loc("x"), %flag: tensor<ui8>):
    %same = "sdy.sharding_constraint"(%x) <{sharding = #sdy.sharding<@empty_mesh, [{}]>}>
        : (tensor<2xf32>) -> tensor<2xf32>
    %y = "stablehlo.multiply"(%w, %same) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
    "func.return"(%x, %count, %m, %y, %flag)
        : (tensor<2xf32>, tensor<ui32>, tensor<2xf32>, tensor<2xf32>, tensor<ui8>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32} : () -> ()

// -----

// CHECK: train.step @main(%x: tensor<f32>, %x_1: tensor<f32>, %main_2: tensor<f32>, %arg3: tensor<f32>)
func.func @main(%a: tensor<f32> loc("x"), %b: tensor<f32> loc("x"), %c: tensor<f32> loc("main"),
                %d: tensor<f32> loc("3")) {
  return
}

// -----

// The one public function serves as main. What it cannot reach is not looked at.
// CHECK:     train.step @only()
// CHECK-NOT: func
func.func @only() {
  return
}
func.func private @unused(%x: tensor<?xf32>) {
  "stablehlo.outfeed"(%x) : (tensor<?xf32>) -> ()
  return
}

// -----

// CHECK: train.step @untouched()
train.step @untouched() {
  train.return
}
