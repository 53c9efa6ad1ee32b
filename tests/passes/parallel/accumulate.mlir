// RUN: stepc-opt %s --split-input-file --check-indices --weigh-loss=micro-batches=2 \
// RUN:   --insert-allreduce=micro-batches=2 --autodiff --accumulate=micro-batches=2 > %t
// RUN: FileCheck %s < %t
// RUN: stepc-interpret %t --steps 2 --input 'x=1,2;3,10' | FileCheck %s --check-prefix VALUE
// RUN: stepc-opt %t --split-input-file --stepc-pipeline | stepc-compare %t -

// One micro-batch needs no loop.
// RUN: stepc-opt %s --split-input-file > %t.plain
// RUN: stepc-opt %s --split-input-file --accumulate | diff %t.plain -

// The last micro-batch is in the reduction too, and the next step starts from zero.
// CHECK-LABEL: @gradient(%x: tensor<2xf32>)
// CHECK:     train.micro_batches 2
// CHECK-NOT: train.allreduce
// CHECK:     train.yield
// CHECK:     train.allreduce sum
// VALUE-LABEL: step 2 of @gradient
// VALUE-NEXT: rank 0 result 0 = [4]
// VALUE:      rank 1 result 0 = [4]
train.mesh data = 2
train.state parameter @w : tensor<f32>
train.step @gradient(%x: tensor<1xf32>) {
  %w = train.read @w : tensor<f32>
  %y = train.mul %x, %w : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %loss = train.reduce_mean %y [0] : (tensor<1xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<f32>
  train.return %dw : tensor<f32>
}

// -----

// Not a mean of means: rank 0 counts the sample 2, and rank 1 both 3 and 10.
// The count has a loop of its own.
// CHECK-LABEL: @masked
// CHECK: train.micro_batches 2
// CHECK: train.allreduce sum
// CHECK: train.micro_batches 2
// VALUE-LABEL: step 1 of @masked
// VALUE-NEXT: rank 0 result 0 = [5]
train.mesh data = 2
train.state parameter @w : tensor<f32>
train.step @masked(%x: tensor<1xf32>) {
  %w = train.read @w : tensor<f32>
  %one = train.constant dense<1.0> : tensor<1xf32>
  %counts = train.compare ne %x, %one : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xi1>
  %mask = train.cast %counts : (tensor<1xi1>) -> tensor<1xf32>
  %y = train.mul %x, %w : (tensor<1xf32>, tensor<f32>) -> tensor<1xf32>
  %kept = train.mul %y, %mask : tensor<1xf32>
  %total = train.reduce_sum %kept [0] : (tensor<1xf32>) -> tensor<f32>
  %count = train.reduce_sum %mask [0] : (tensor<1xf32>) -> tensor<f32>
  %loss = train.div %total, %count : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<f32>
  train.return %dw : tensor<f32>
}

// -----

// A buffer is carried, here through a second one, and per-sample results are joined.
// CHECK-LABEL: @carried
// VALUE-LABEL: step 1 of @carried
// VALUE:      rank 1 result 0 = [0, 3]
// VALUE-NEXT: rank 1 state before = [3]
// VALUE-NEXT: rank 1 state sum = [13]
train.mesh data = 2
train.state buffer @before : tensor<1xf32> = dense<0.0>
train.state buffer @sum : tensor<1xf32> = dense<0.0>
train.step @carried(%x: tensor<1xf32>) {
  %old = train.read @sum : tensor<1xf32>
  train.commit @before = %old : tensor<1xf32>
  %new = train.add %old, %x : tensor<1xf32>
  train.commit @sum = %new : tensor<1xf32>
  train.return %old : tensor<1xf32>
}

// -----

// Micro-batches act as further ranks for the program's own allreduces, but a sum is averaged.
// CHECK-LABEL: @own_allreduces
// VALUE-LABEL: step 1 of @own_allreduces
// VALUE-NEXT: rank 0 result 0 = [8]
// VALUE-NEXT: rank 0 result 1 = [-1]
// VALUE-NEXT: rank 0 result 2 = [1]
// VALUE-NEXT: rank 0 result 3 = [60]
train.mesh data = 2
train.step @own_allreduces(%x: tensor<1xf32>) {
  %negated = train.neg %x : tensor<1xf32>
  %whole = train.cast %x : (tensor<1xf32>) -> tensor<1xi32>
  %sum = train.allreduce sum %x over "data" : tensor<1xf32>
  %max = train.allreduce max %negated over "data" : tensor<1xf32>
  %min = train.allreduce min %whole over "data" : tensor<1xi32>
  %product = train.allreduce product %x over "data" : tensor<1xf32>
  train.return %sum, %max, %min, %product
      : tensor<1xf32>, tensor<1xf32>, tensor<1xi32>, tensor<1xf32>
}

// -----

// What depends on the weights alone stays outside. A product and a scatter add into their totals.
// CHECK-LABEL: @in_place
// CHECK:     train.exp
// CHECK:     train.micro_batches 2
// CHECK-NOT: train.exp
// CHECK:     %[[PRODUCT:.*]] = train.matmul {{.*}} plus %arg
// CHECK:     %[[TIED:.*]] = train.scatter add %[[PRODUCT]][
// CHECK:     train.yield {{.*}}%[[TIED]] :
train.mesh data = 2
train.state parameter @table : tensor<11x3xf32>
train.step @in_place(%x: tensor<1xi64>) {
  %table = train.read @table : tensor<11x3xf32>
  %rows = train.exp %table : tensor<11x3xf32>
  %h = train.embedding %rows[%x] : (tensor<11x3xf32>, tensor<1xi64>) -> tensor<1x3xf32>
  %y = train.linear %h, %rows : (tensor<1x3xf32>, tensor<11x3xf32>) -> tensor<1x11xf32>
  %loss = train.reduce_mean %y [0, 1] : (tensor<1x11xf32>) -> tensor<f32>
  %gradient = train.grad %loss wrt %rows : tensor<f32>, tensor<11x3xf32>
  train.return %gradient : tensor<11x3xf32>
}

// -----

// Each micro-batch draws its own numbers.
// CHECK-LABEL: @random
// CHECK: train.random_key {{.*}} micro_batch
// VALUE-LABEL: step 1 of @random
// VALUE-NEXT: rank 0 result 0 = [[[FIRST:[0-9.]+]],
// VALUE-NOT:  [[FIRST]]
// VALUE:      step 2
train.mesh data = 2
train.step @random(%x: tensor<1xf32>) {
  %seed = train.constant dense<5> : tensor<i64>
  %key = train.random_key %seed id 0 : (tensor<i64>) -> tensor<i64>
  %noise = train.random_uniform %key : (tensor<i64>) -> tensor<1xf32>
  train.return %noise : tensor<1xf32>
}
