// RUN: stepc-interpret %s | FileCheck %s
// RUN: stepc-interpret %s > %t.0
// RUN: stepc-interpret %s --seed 1 > %t.1
// RUN: stepc-interpret %s --seed 1 | diff - %t.1
// RUN: not diff %t.0 %t.1

// CHECK:      rank 0 result 0 = [[X:.*]]
// CHECK-NEXT: rank 0 result 1 = [0]
// CHECK-NEXT: rank 0 result 2 = [8]
// CHECK-NEXT: rank 0 state given = [1, 2]
// CHECK-NEXT: rank 0 state rate = [0.{{[0-9]+}}]
// CHECK-NEXT: rank 0 state squares = [{{(0\.[0-9]+(, )?)+}}]
// CHECK-NEXT: rank 0 state table = [[TABLE:.*]]
// CHECK-NOT:  result 0 = [[X]]
// CHECK:      rank 1 state table = [[TABLE]]
train.mesh data = 2
train.state parameter @given : tensor<2xf32> = dense<[1.0, 2.0]>
train.state parameter @table : tensor<9x1xf32>
train.state optimizer @squares : tensor<16xf32>
train.state setting @rate : tensor<f64>
train.step @step(%x: tensor<2xf32>, %tokens: tensor<2x100xi64>) {
  %table = train.read @table : tensor<9x1xf32>
  %flat = train.reshape %tokens : (tensor<2x100xi64>) -> tensor<200xi64>
  %rows = train.embedding %table[%flat] : (tensor<9x1xf32>, tensor<200xi64>) -> tensor<200x1xf32>
  %lowest = train.reduce_min %flat [0] : (tensor<200xi64>) -> tensor<i64>
  %highest = train.reduce_max %flat [0] : (tensor<200xi64>) -> tensor<i64>
  train.return %x, %lowest, %highest : tensor<2xf32>, tensor<i64>, tensor<i64>
}
