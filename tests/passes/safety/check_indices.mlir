// RUN: stepc-opt %s --split-input-file --check-indices --verify-diagnostics > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact
// RUN: stepc-opt %t --split-input-file --check-indices | diff %t -

// Indices that are tested against one extent are tested once, and a step has one report.
// CHECK-LABEL: @shared_indices
// CHECK-COUNT-2: train.reduce_max
// CHECK-NOT: train.reduce_max
// CHECK: train.report_fault {{.*}}gather takes 0 to 4{{.*}}gather takes 0 to 2
// CHECK-NOT: train.report_fault
train.step @shared_indices(%x: tensor<5xf32>, %y: tensor<3xf32>, %i: tensor<2xi8>) {
  %a = train.gather %x[%i] axis 0 : (tensor<5xf32>, tensor<2xi8>) -> tensor<2xf32>
  %b = train.scatter add %x[%i], %a axis 0
      : (tensor<5xf32>, tensor<2xi8>, tensor<2xf32>) -> tensor<5xf32>
  %c = train.gather %y[%i] axis 0 : (tensor<3xf32>, tensor<2xi8>) -> tensor<2xf32>
  train.return %b, %c : tensor<5xf32>, tensor<2xf32>
}

// -----

// Each of these reaches exactly the last element, or has no elements.
// CHECK-LABEL: @known_to_fit
// CHECK-NOT: train.report_fault
// CHECK: train.return
train.step @known_to_fit(%x: tensor<3xf32>, %none: tensor<0xi64>) {
  %iota = train.iota : tensor<3xi64>
  %tail = train.slice %iota axis 0 start 1 : (tensor<3xi64>) -> tensor<2xi64>
  %a = train.gather %x[%tail] axis 0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  %ends = train.constant dense<[2, 0]> : tensor<2xi64>
  %b = train.gather %x[%ends] axis 0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  %top, %places = train.topk %x axis 0 : (tensor<3xf32>) -> (tensor<2xf32>, tensor<2xi64>)
  %c = train.gather %x[%places] axis 0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  %d = train.gather %x[%none] axis 0 : (tensor<3xf32>, tensor<0xi64>) -> tensor<0xf32>
  train.return %a, %b, %c, %d : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<0xf32>
}

// -----

// A clamp spares the test only where both of its bounds fit.
// CHECK-LABEL: @clamped
// CHECK: train.report_fault
// CHECK-NOT: takes 0 to 2
// CHECK-SAME: gather takes 0 to 1
train.step @clamped(%x: tensor<3xf32>, %y: tensor<2xf32>, %i: tensor<2xi64>) {
  %zero = train.constant dense<0> : tensor<i64>
  %two = train.constant dense<2> : tensor<i64>
  %low = train.max %i, %zero : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %j = train.min %low, %two : (tensor<2xi64>, tensor<i64>) -> tensor<2xi64>
  %a = train.gather %x[%j] axis 0 : (tensor<3xf32>, tensor<2xi64>) -> tensor<2xf32>
  %b = train.gather %y[%j] axis 0 : (tensor<2xf32>, tensor<2xi64>) -> tensor<2xf32>
  train.return %a, %b : tensor<2xf32>, tensor<2xf32>
}

// -----

// CHECK-LABEL: @in_a_loop
// CHECK-NOT: train.report_fault
train.step @in_a_loop(%x: tensor<3xf32>, %i: tensor<2xi64>) {
  %y = train.micro_batches 2 () : () -> tensor<2xf32> {
    %piece = train.micro_batch %i : (tensor<2xi64>) -> tensor<1xi64>
    // expected-warning @+1 {{indices inside a loop are clamped, not checked}}
    %picked = train.gather %x[%piece] axis 0 : (tensor<3xf32>, tensor<1xi64>) -> tensor<1xf32>
    train.yield %picked : tensor<1xf32>
  }
  train.return %y : tensor<2xf32>
}
