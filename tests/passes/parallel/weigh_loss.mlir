// Splitting changes nothing: micro-batches of 7, and of 1, give what the joined batch gives.
// DEFINE: %{split} = stepc-opt --split-input-file --verify-diagnostics \
// DEFINE:   --weigh-loss=micro-batches=3 --insert-allreduce=micro-batches=3 --autodiff \
// DEFINE:   --accumulate=micro-batches=3
// RUN: sed 's/7x/21x/g' %s | stepc-opt --split-input-file --autodiff > %t.whole
// RUN: %{split} %s | stepc-compare %t.whole -
// RUN: sed 's/7x/3x/g' %s | stepc-opt --split-input-file --autodiff > %t.three
// RUN: sed 's/7x/1x/g' %s | %{split} | stepc-compare %t.three -

// A second run changes nothing, and neither does a run with one share.
// RUN: stepc-opt %s --split-input-file --weigh-loss=micro-batches=3 > %t.once
// RUN: stepc-opt %t.once --split-input-file --weigh-loss=micro-batches=3 | diff %t.once -
// RUN: stepc-opt %s --split-input-file > %t.plain
// RUN: stepc-opt %s --split-input-file --weigh-loss | diff %t.plain -

// RUN: FileCheck %s < %t.once

// CHECK-LABEL: @mean
// CHECK:      %[[LOSS:.*]] = train.reduce_mean
// CHECK-NEXT: train.grad %[[LOSS]]
train.state parameter @w : tensor<4xf32>
train.step @mean(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %y = train.mul %x, %w : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %rows = train.reduce_sum %y [1] : (tensor<7x4xf32>) -> tensor<7xf32>
  %loss = train.reduce_mean %rows [0] : (tensor<7xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<4xf32>
  train.return %loss, %dw : tensor<f32>, tensor<4xf32>
}

// -----

// The sum of 28 terms on each of 3 shares.
// CHECK-LABEL: @sum
// CHECK-DAG: train.reduce_mean
// CHECK-DAG: dense<8.400000e+01>
// CHECK-NOT: train.allreduce
train.state parameter @w : tensor<4xf32>
train.step @sum(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %y = train.mul %x, %w : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %loss = train.reduce_sum %y [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<4xf32>
  train.return %loss, %dw : tensor<f32>, tensor<4xf32>
}

// -----

// Labels are counted over the whole batch, and some shares have none that count.
// CHECK-LABEL: @counted_labels
// CHECK: train.allreduce sum {{.*}} : tensor<i64>
train.state parameter @w : tensor<3x4xf32>
train.step @counted_labels(%x: tensor<7x2x4xf32>, %labels: tensor<7x2xi64>) {
  %w = train.read @w : tensor<3x4xf32>
  %logits = train.linear %x, %w : (tensor<7x2x4xf32>, tensor<3x4xf32>) -> tensor<7x2x3xf32>
  %losses = train.cross_entropy %logits, %labels ignore_index 0
      : (tensor<7x2x3xf32>, tensor<7x2xi64>) -> tensor<7x2xf32>
  %counts = train.cast %labels : (tensor<7x2xi64>) -> tensor<7x2xi1>
  %ones = train.cast %counts : (tensor<7x2xi1>) -> tensor<7x2xi64>
  %count = train.reduce_sum %ones [0, 1] : (tensor<7x2xi64>) -> tensor<i64>
  %divisor = train.cast %count : (tensor<i64>) -> tensor<f32>
  %total = train.reduce_sum %losses [0, 1] : (tensor<7x2xf32>) -> tensor<f32>
  %loss = train.div %total, %divisor : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<3x4xf32>
  train.return %loss, %dw, %count : tensor<f32>, tensor<3x4xf32>, tensor<i64>
}

// -----

// Each term keeps its own reduction, and a penalty on the weights counts once.
// CHECK-LABEL: @several_terms
train.state parameter @w : tensor<4xf32>
train.step @several_terms(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %y = train.mul %x, %w : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %squares = train.mul %y, %y : tensor<7x4xf32>
  %mean = train.reduce_mean %squares [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %sum = train.reduce_sum %y [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %sizes = train.abs %w : tensor<4xf32>
  %penalty = train.reduce_sum %sizes [0] : (tensor<4xf32>) -> tensor<f32>
  %fit = train.sub %mean, %sum : tensor<f32>
  %loss = train.add %fit, %penalty : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<4xf32>
  train.return %loss, %dw, %sum, %penalty : tensor<f32>, tensor<4xf32>, tensor<f32>, tensor<f32>
}

// -----

// Axis 0 is no longer the batch: a sum over features, then a mean over samples, and the reverse.
// CHECK-LABEL: @transposed_batch
train.state parameter @w : tensor<5x4xf32>
train.step @transposed_batch(%x: tensor<7x4x2xf32>) {
  %w = train.read @w : tensor<5x4xf32>
  %y = train.matmul %w, %x : (tensor<5x4xf32>, tensor<7x4x2xf32>) -> tensor<7x5x2xf32>
  %t = train.transpose %y [1, 0, 2] : (tensor<7x5x2xf32>) -> tensor<5x7x2xf32>
  %sums = train.reduce_sum %t [0, 2] : (tensor<5x7x2xf32>) -> tensor<7xf32>
  %first = train.reduce_mean %sums [0] : (tensor<7xf32>) -> tensor<f32>
  %totals = train.reduce_sum %t [1] : (tensor<5x7x2xf32>) -> tensor<5x2xf32>
  %second = train.reduce_mean %totals [0, 1] : (tensor<5x2xf32>) -> tensor<f32>
  %loss = train.add %first, %second : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<5x4xf32>
  train.return %loss, %dw : tensor<f32>, tensor<5x4xf32>
}

// -----

// The samples are a linear layer's weights, so they end up on its last axis.
// CHECK-LABEL: @batch_as_weights
train.state parameter @w : tensor<5x4xf32>
train.step @batch_as_weights(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<5x4xf32>
  %y = train.linear %w, %x : (tensor<5x4xf32>, tensor<7x4xf32>) -> tensor<5x7xf32>
  %sums = train.reduce_sum %y [0] : (tensor<5x7xf32>) -> tensor<7xf32>
  %loss = train.reduce_mean %sums [0] : (tensor<7xf32>) -> tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<5x4xf32>
  train.return %loss, %dw : tensor<f32>, tensor<5x4xf32>
}

// -----

// Statistics of the inputs are the whole batch's, even where one needs another.
// CHECK-LABEL: @input_statistics
// CHECK: train.allreduce sum
// CHECK: train.allreduce max
train.state parameter @w : tensor<4xf32>
train.step @input_statistics(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %mean = train.reduce_mean %x [0] : (tensor<7x4xf32>) -> tensor<4xf32>
  %centered = train.sub %x, %mean : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %largest = train.reduce_max %centered [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %y = train.mul %centered, %w : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %squares = train.mul %y, %y : tensor<7x4xf32>
  %fit = train.reduce_mean %squares [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %loss = train.div %fit, %largest : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<4xf32>
  train.return %loss, %dw : tensor<f32>, tensor<4xf32>
}

// -----

// A mask of ones is a constant, but is declared to grow with the batch.
// CHECK-LABEL: @declared_batch
// CHECK: train.allreduce sum
train.state parameter @w : tensor<f32>
train.step @declared_batch(%x: tensor<7xf32>) {
  %w = train.read @w : tensor<f32>
  %y = train.mul %x, %w : (tensor<7xf32>, tensor<f32>) -> tensor<7xf32>
  %ones = train.constant dense<1.0> : tensor<7xf32>
  %mask = train.batched %ones axis 0 : tensor<7xf32>
  %count = train.reduce_sum %mask [0] : (tensor<7xf32>) -> tensor<f32>
  %total = train.reduce_sum %y [0] : (tensor<7xf32>) -> tensor<f32>
  %loss = train.div %total, %count : tensor<f32>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<f32>
  train.return %loss, %dw : tensor<f32>, tensor<f32>
}

// -----

// An integer that depends on the weights, such as the number of right answers, is summed.
// CHECK-LABEL: @integer_result
train.state parameter @w : tensor<4xf32>
train.step @integer_result(%x: tensor<7x4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %y = train.mul %x, %w : (tensor<7x4xf32>, tensor<4xf32>) -> tensor<7x4xf32>
  %loss = train.reduce_mean %y [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %right = train.compare gt %y, %x : (tensor<7x4xf32>, tensor<7x4xf32>) -> tensor<7x4xi1>
  %ones = train.cast %right : (tensor<7x4xi1>) -> tensor<7x4xi64>
  %count = train.reduce_sum %ones [0, 1] : (tensor<7x4xi64>) -> tensor<i64>
  %dw = train.grad %loss wrt %w : tensor<f32>, tensor<4xf32>
  train.return %loss, %dw, %count : tensor<f32>, tensor<4xf32>, tensor<i64>
}

// -----

// An input that a gradient is taken by is trained, and its sum is no count.
// CHECK-LABEL: @by_an_input
// CHECK-NOT: train.allreduce
train.step @by_an_input(%x: tensor<7x4xf32>) {
  %squares = train.mul %x, %x : tensor<7x4xf32>
  %loss = train.reduce_sum %squares [0, 1] : (tensor<7x4xf32>) -> tensor<f32>
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<7x4xf32>
  train.return %loss : tensor<f32>
}
