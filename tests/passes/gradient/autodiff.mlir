// RUN: stepc-opt %s -split-input-file -autodiff | FileCheck %s --implicit-check-not=train.grad
// RUN: stepc-opt %s -split-input-file -autodiff | stepc-compare %s -

// The last layer's gradient comes first, and the input's is never built.
// CHECK-LABEL: @order
// CHECK: train.matmul {{.*}} -> tensor<2x4xf64>
// CHECK: train.matmul {{.*}} -> tensor<5x4xf64>
// CHECK-NOT: -> tensor<2x3xf64>
// CHECK: %[[DW1:.*]] = train.matmul {{.*}} -> tensor<4x3xf64>
// CHECK-NEXT: train.return %[[DW1]]
train.step @order(%x: tensor<2x3xf64>, %w1: tensor<4x3xf64>, %w2: tensor<5x4xf64>) {
  %h = train.linear %x, %w1 : (tensor<2x3xf64>, tensor<4x3xf64>) -> tensor<2x4xf64>
  %y = train.linear %h, %w2 : (tensor<2x4xf64>, tensor<5x4xf64>) -> tensor<2x5xf64>
  %loss = train.reduce_sum %y [0, 1] : (tensor<2x5xf64>) -> tensor<f64>
  %dw1, %dw2 = train.grad %loss wrt %w1, %w2 : tensor<f64>, tensor<4x3xf64>, tensor<5x4xf64>
  train.return %dw1, %dw2 : tensor<4x3xf64>, tensor<5x4xf64>
}

// -----

// CHECK-LABEL: @tied_embedding
// CHECK: %[[DENSE:.*]] = train.matmul {{.*}} -> tensor<5x3xf64>
// CHECK-NOT: train.constant
// CHECK: %[[SUM:.*]] = train.scatter add %[[DENSE]]
// CHECK-NEXT: train.return %[[SUM]]
train.step @tied_embedding(%table: tensor<5x3xf64>, %tokens: tensor<2xi64>) {
  %h = train.embedding %table[%tokens] : (tensor<5x3xf64>, tensor<2xi64>) -> tensor<2x3xf64>
  %y = train.linear %h, %table : (tensor<2x3xf64>, tensor<5x3xf64>) -> tensor<2x5xf64>
  %loss = train.reduce_sum %y [0, 1] : (tensor<2x5xf64>) -> tensor<f64>
  %dtable = train.grad %loss wrt %table : tensor<f64>, tensor<5x3xf64>
  train.return %dtable : tensor<5x3xf64>
}

// -----

// CHECK-LABEL: @scatter_arrives_first
// CHECK: %[[EXP:.*]] = train.exp
// CHECK: %[[DENSE:.*]] = train.mul %{{.*}}, %[[EXP]] :
// CHECK-NEXT: %[[SUM:.*]] = train.scatter add %[[DENSE]]
// CHECK-NEXT: train.return %[[SUM]]
train.step @scatter_arrives_first(%x: tensor<5xf64>, %i: tensor<5xi64>) {
  %a = train.exp %x : tensor<5xf64>
  %b = train.gather %x[%i] axis 0 : (tensor<5xf64>, tensor<5xi64>) -> tensor<5xf64>
  %y = train.max %a, %b : tensor<5xf64>
  %loss = train.reduce_max %y [0] : (tensor<5xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<5xf64>
  train.return %dx : tensor<5xf64>
}

// -----

// The variables are the loss, a value on the way, one twice, and one that the loss does not use.
// CHECK-LABEL: @kinds_of_variable
// CHECK: %[[ZERO:.*]] = train.constant dense<0.000000e+00> : tensor<2xf64>
// CHECK-NEXT: train.return {{.*}}, %[[ZERO]] :
train.step @kinds_of_variable(%x: tensor<f64>, %unused: tensor<2xf64>) {
  %h = train.sin %x : tensor<f64>
  %loss = train.mul %h, %x : tensor<f64>
  %d:5 = train.grad %loss wrt %loss, %h, %x, %x, %unused
      : tensor<f64>, tensor<f64>, tensor<f64>, tensor<f64>, tensor<f64>, tensor<2xf64>
  train.return %d#0, %d#1, %d#2, %d#3, %d#4
      : tensor<f64>, tensor<f64>, tensor<f64>, tensor<f64>, tensor<2xf64>
}

// -----

// No gradient passes through these collectives.
// CHECK-LABEL: @beside_collectives
// CHECK-COUNT-3: train.allreduce
// CHECK-NOT: train.allreduce
train.mesh data = 2
train.step @beside_collectives(%w: tensor<f64>, %count: tensor<f64>) {
  %total = train.allreduce sum %count over "data" : tensor<f64>
  %fixed = train.stop_gradient %w : tensor<f64>
  %largest = train.allreduce max %fixed over "data" : tensor<f64>
  %scaled = train.mul %w, %total : tensor<f64>
  %loss = train.mul %scaled, %largest : tensor<f64>
  %shown = train.allreduce sum %loss over "data" : tensor<f64>
  %dw = train.grad %loss wrt %w : tensor<f64>, tensor<f64>
  train.return %shown, %dw : tensor<f64>, tensor<f64>
}
