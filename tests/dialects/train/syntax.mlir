// The custom directives, read back from their own output and from the generic form.
// RUN: stepc-opt %s | stepc-opt | FileCheck %s
// RUN: stepc-opt %s -mlir-print-op-generic | stepc-opt | FileCheck %s

// CHECK: train.mesh data = 2, "two words" = 3
train.mesh data = 2, "two words" = 3
// CHECK: train.state parameter @w : tensor<4x8xf32> = #train.normal<0.02>
train.state parameter @w : tensor<4x8xf32> = #train.normal<2.0e-2>
// CHECK: train.state setting @"the seed" : tensor<i64> = dense<7>{{$}}
train.state setting @"the seed" : tensor<i64> = dense<7>
// CHECK: train.state buffer @b : tensor<0xi1>{{$}}
train.state buffer @b : tensor<0xi1>

// CHECK-LABEL: train.step @names(%tokens: tensor<2xi64>, %arg7: tensor<f32>) {
train.step @names(%tokens: tensor<2xi64>, %7: tensor<f32>) {
  // CHECK-NEXT: train.return %tokens, %arg7 : tensor<2xi64>, tensor<f32>
  train.return %tokens, %7 : tensor<2xi64>, tensor<f32>
}

// CHECK-LABEL: train.step @signatures
train.step @signatures(%x: tensor<2xf32>, %s: tensor<f32>) {
  // CHECK: train.add %x, %x : tensor<2xf32>{{$}}
  %a = train.add %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK: train.mul %x, %s : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %b = train.mul %x, %s : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK: train.grad %s wrt %x, %s : tensor<f32>, tensor<2xf32>, tensor<f32>
  %dx, %ds = train.grad %s wrt %x, %s : tensor<f32>, tensor<2xf32>, tensor<f32>
  train.return
}

// CHECK-LABEL: train.step @numbers
train.step @numbers(%x: tensor<2x2xf32>, %key: tensor<i64>) {
  // CHECK: epsilon 1.0e-05 :
  %a = train.rms_norm %x epsilon 0.00001 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: epsilon 0.30000000000000004 :
  %b = train.layer_norm %x epsilon 0.30000000000000004 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: scale -3.0 causal dropout 0.1 key %key :
  %c = train.attention %x, %x, %x scale -3 causal dropout 0.1 key %key
      : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<i64>) -> tensor<2x2xf32>
  train.return
}

// CHECK-LABEL: train.step @kernel
train.step @kernel(%x: tensor<9x4xf32>) {
  // CHECK: train.kernel [8, 4] reduce [1] (%x[4, 1] + 4, %x[4, 0, 1]) :
  // CHECK: train.position [1, 0] + 1
  // CHECK: train.lookup %{{.*}}[%{{.*}}] : !train.table<9, f32>
  %y = train.kernel [8, 4] reduce [1] (%x[4, 1] + 4, %x[4, 0, 1] + 0)
      : (tensor<9x4xf32>, tensor<9x4xf32>) -> tensor<8xf32> {
  ^bb0(%element: f32, %column: !train.table<9, f32>):
    %row = train.position [1, 0] + 1
    %same = train.lookup %column[%row] : !train.table<9, f32>
    %square = train.mul %element, %same : f32
    %sum = train.fold sum %square : f32
    train.yield %sum : f32
  }
  train.return %y : tensor<8xf32>
}

// CHECK-LABEL: train.step @effects
train.step @effects(%x: tensor<4x8xf32>, %loss: tensor<f32>, %code: tensor<i64>) {
  // CHECK: %[[SUM:.*]] = train.allreduce sum %x over "two words" : tensor<4x8xf32>
  %sum = train.allreduce sum %x over "two words" : tensor<4x8xf32>
  // CHECK: train.commit @w = %[[SUM]] : tensor<4x8xf32>
  train.commit @w = %sum : tensor<4x8xf32>
  // CHECK: train.minimize %loss with sgd {lr = 1 : i64} : tensor<f32>
  train.minimize %loss with sgd {lr = 1} : tensor<f32>
  // CHECK: train.report_fault %code [#train.check<"token {}" at {{.*}}>] : tensor<i64>
  train.report_fault %code [#train.check<"token {}" at loc("model.py":1:2)>] : tensor<i64>
  train.return
}
