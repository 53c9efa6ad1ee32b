// RUN: stepc-opt %s --split-input-file --fuse-kernels > %t
// RUN: FileCheck %s < %t --implicit-check-not train.kernel
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --fuse-kernels | diff %t -
// RUN: stepc-opt %t --split-input-file --stepc-pipeline | stepc-compare %s -

// A transpose, a slice and a broadcast become index maps.
// CHECK-LABEL: @views
// CHECK-NEXT: train.kernel [3, 2] (%x[2, 6] + 1, %bias[0, 1])
train.step @views(%x: tensor<2x6xf32>, %bias: tensor<2xf32>) {
  %e = train.exp %x : tensor<2x6xf32>
  %t = train.transpose %e [1, 0] : (tensor<2x6xf32>) -> tensor<6x2xf32>
  %odd = train.slice %t axis 0 start 1 step 2 : (tensor<6x2xf32>) -> tensor<3x2xf32>
  %y = train.add %odd, %bias : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  train.return %y : tensor<3x2xf32>
}

// -----

// The space is split to look through a reshape of a transpose.
// CHECK-LABEL: @split_space
// CHECK-NEXT: train.kernel [3, 2] (%x[1, 3])
train.step @split_space(%x: tensor<2x3xf32>) {
  %t = train.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %flat = train.reshape %t : (tensor<3x2xf32>) -> tensor<6xf32>
  %y = train.neg %flat : tensor<6xf32>
  train.return %y : tensor<6xf32>
}

// -----

// No strides describe this slice, so the views stay.
// CHECK-LABEL: @no_index_map
// CHECK: train.transpose
// CHECK: train.kernel
train.step @no_index_map(%x: tensor<2x3xf32>) {
  %t = train.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %flat = train.reshape %t : (tensor<3x2xf32>) -> tensor<6xf32>
  %tail = train.slice %flat axis 0 start 1 : (tensor<6xf32>) -> tensor<5xf32>
  %y = train.neg %tail : tensor<5xf32>
  train.return %y : tensor<5xf32>
}

// -----

// Several passes over each row, with a result for each point and one for each row.
// CHECK-LABEL: @rows
// CHECK: train.kernel [3, 4] reduce [1]
// CHECK: train.fold max
// CHECK: train.fold sum
train.step @rows(%x: tensor<3x4xf32>) {
  %max = train.reduce_max %x [1] : (tensor<3x4xf32>) -> tensor<3x1xf32>
  %shifted = train.sub %x, %max : (tensor<3x4xf32>, tensor<3x1xf32>) -> tensor<3x4xf32>
  %e = train.exp %shifted : tensor<3x4xf32>
  %sum = train.reduce_sum %e [1] : (tensor<3x4xf32>) -> tensor<3x1xf32>
  %y = train.div %e, %sum : (tensor<3x4xf32>, tensor<3x1xf32>) -> tensor<3x4xf32>
  %log = train.log %sum : tensor<3x1xf32>
  train.return %y, %log : tensor<3x4xf32>, tensor<3x1xf32>
}

// -----

// The shapes agree, but each point needs the sum of another row.
// CHECK-LABEL: @sum_of_another_row
// CHECK: train.kernel [3, 3] reduce [1]
// CHECK: train.kernel [3, 3] (
train.step @sum_of_another_row(%x: tensor<3x3xf32>) {
  %sums = train.reduce_sum %x [1] : (tensor<3x3xf32>) -> tensor<3xf32>
  %y = train.sub %x, %sums : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  train.return %y : tensor<3x3xf32>
}

// -----

// CHECK-LABEL: @rows_and_columns
// CHECK: train.kernel [3, 3] reduce [1]
// CHECK: train.kernel [3, 3] reduce [0]
train.step @rows_and_columns(%x: tensor<3x3xf32>) {
  %rows = train.reduce_sum %x [1] : (tensor<3x3xf32>) -> tensor<3xf32>
  %columns = train.reduce_sum %x [0] : (tensor<3x3xf32>) -> tensor<3xf32>
  train.return %rows, %columns : tensor<3xf32>, tensor<3xf32>
}

// -----

// A stored value is read at another point than it was written at.
// CHECK-LABEL: @transposed_use
// CHECK-COUNT-2: train.kernel
train.step @transposed_use(%x: tensor<3x3xf32>) {
  %e = train.exp %x : tensor<3x3xf32>
  %t = train.transpose %e [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %y = train.sub %e, %t : tensor<3x3xf32>
  train.return %e, %y : tensor<3x3xf32>, tensor<3x3xf32>
}

// -----

// A sum of one element must not grow into a sum over its neighbour's rows.
// CHECK-LABEL: @unit_row
// CHECK: train.kernel
train.step @unit_row(%x: tensor<3x4x1xf32>) {
  %same = train.reduce_sum %x [2] : (tensor<3x4x1xf32>) -> tensor<3x4xf32>
  %sums = train.reduce_sum %same [1] : (tensor<3x4xf32>) -> tensor<3xf32>
  train.return %same, %sums : tensor<3x4xf32>, tensor<3xf32>
}

// -----

// A gather fuses with its indices and its users, but its table is finished first.
// CHECK-LABEL: @gather
// CHECK: train.kernel [4]
// CHECK: train.kernel [4]
// CHECK: train.lookup
// CHECK: train.mul
train.step @gather(%x: tensor<4xf32>, %i: tensor<4xi32>) {
  %table = train.exp %x : tensor<4xf32>
  %j = train.abs %i : tensor<4xi32>
  %picked = train.gather %table[%j] axis 0 : (tensor<4xf32>, tensor<4xi32>) -> tensor<4xf32>
  %y = train.mul %picked, %x : tensor<4xf32>
  train.return %y : tensor<4xf32>
}

// -----

// A few elements are picked first and alone, so that nothing needs the table afterwards.
// CHECK-LABEL: @few_of_many
// CHECK: train.kernel [32]
// CHECK: train.kernel [2]
// CHECK: train.lookup
// CHECK: train.kernel [2]
// CHECK: train.neg
train.step @few_of_many(%x: tensor<32xf32>, %i: tensor<2xi32>) {
  %table = train.exp %x : tensor<32xf32>
  %picked = train.gather %table[%i] axis 0 : (tensor<32xf32>, tensor<2xi32>) -> tensor<2xf32>
  %y = train.neg %picked : tensor<2xf32>
  train.return %y : tensor<2xf32>
}

// -----

// No wide copy of a table is made.
// CHECK-LABEL: @narrow_table
// CHECK: train.kernel [2]
// CHECK: train.lookup {{.*}}bf16
train.step @narrow_table(%x: tensor<2x2xbf16>, %i: tensor<2xi32>) {
  %wide = train.cast %x : (tensor<2x2xbf16>) -> tensor<2x2xf32>
  %table = train.reshape %wide : (tensor<2x2xf32>) -> tensor<4xf32>
  %y = train.gather %table[%i] axis 0 : (tensor<4xf32>, tensor<2xi32>) -> tensor<2xf32>
  train.return %y : tensor<2xf32>
}

// -----

// The total of the rows waits, so that the rows and their use are one kernel.
// CHECK-LABEL: @small_work_waits
// CHECK: :2 = train.kernel [2, 16] reduce [1]
// CHECK: train.kernel [2] reduce [0]
train.step @small_work_waits(%x: tensor<2x16xf32>) {
  %sums = train.reduce_sum %x [1] : (tensor<2x16xf32>) -> tensor<2x1xf32>
  %total = train.reduce_max %sums [0, 1] : (tensor<2x1xf32>) -> tensor<f32>
  %y = train.sub %x, %sums : (tensor<2x16xf32>, tensor<2x1xf32>) -> tensor<2x16xf32>
  train.return %total, %y : tensor<f32>, tensor<2x16xf32>
}

// -----

// CHECK-LABEL: @read_one_tensor
// CHECK: :2 = train.kernel
train.step @read_one_tensor(%x: tensor<4xf32>) {
  %a = train.exp %x : tensor<4xf32>
  %b = train.abs %x : tensor<4xf32>
  train.return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// -----

// The cheap value is computed again after the product, and the costly one is loaded.
// CHECK-LABEL: @around_a_product
// CHECK: train.kernel
// CHECK: train.sin
// CHECK: train.tanh
// CHECK: train.matmul
// CHECK: train.kernel
// CHECK-NOT: train.sin
// CHECK: train.tanh
// CHECK-NOT: train.sin
train.step @around_a_product(%x: tensor<3x3xf32>) {
  %cheap = train.tanh %x : tensor<3x3xf32>
  %costly = train.sin %x : tensor<3x3xf32>
  %both = train.add %cheap, %costly : tensor<3x3xf32>
  %product = train.matmul %both, %x : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %scaled = train.mul %product, %cheap : tensor<3x3xf32>
  %y = train.mul %scaled, %costly : tensor<3x3xf32>
  train.return %y : tensor<3x3xf32>
}

// -----

// The last op needs the first both directly and through an op that does not fuse.
// CHECK-LABEL: @cycle
// CHECK: train.kernel
// CHECK: train.softmax
// CHECK: train.kernel
train.step @cycle(%x: tensor<4xf32>) {
  %e = train.exp %x : tensor<4xf32>
  %shares = train.softmax %e axis 0 : tensor<4xf32>
  %y = train.add %e, %shares : tensor<4xf32>
  train.return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: @two_buckets
// CHECK-COUNT-2: train.kernel
train.step @two_buckets(%x: tensor<4xf32>) {
  %a = train.exp %x : tensor<4xf32>
  %b = train.abs %x : tensor<4xf32>
  %first = train.coalesce_tensor %a at [0] : (tensor<4xf32>) -> tensor<4xf32>
  %second = train.coalesce_tensor %b at [0] : (tensor<4xf32>) -> tensor<4xf32>
  train.return %first, %second : tensor<4xf32>, tensor<4xf32>
}

// -----

// Nothing is drawn into a loop, where it would be computed for each micro-batch.
// CHECK-LABEL: @loop
// CHECK: train.kernel
// CHECK: train.exp
// CHECK: train.micro_batches
// CHECK: train.kernel
// CHECK-NOT: train.exp
train.step @loop(%x: tensor<6xf32>, %w: tensor<2xf32>) {
  %e = train.exp %w : tensor<2xf32>
  %total = train.micro_batches 3 (%w) : (tensor<2xf32>) -> tensor<2xf32> {
  ^bb0(%sum: tensor<2xf32>):
    %piece = train.micro_batch %x : (tensor<6xf32>) -> tensor<2xf32>
    %term = train.mul %piece, %e : tensor<2xf32>
    %next = train.add %sum, %term : tensor<2xf32>
    train.yield %next : tensor<2xf32>
  }
  train.return %total : tensor<2xf32>
}

// -----

// A row is split from 32768 elements on.
// CHECK-LABEL: @long_row
// CHECK: train.kernel [4, 8192] reduce [1]
// CHECK: train.kernel [32767] reduce [0]
// CHECK: train.kernel [4] reduce [0]
train.step @long_row(%x: tensor<32768xf32>, %y: tensor<32767xf32>) {
  %split = train.reduce_sum %x [0] : (tensor<32768xf32>) -> tensor<f32>
  %whole = train.reduce_sum %y [0] : (tensor<32767xf32>) -> tensor<f32>
  train.return %split, %whole : tensor<f32>, tensor<f32>
}

// -----

// CHECK-LABEL: @empty
// CHECK: train.constant dense<1.000000e+00> : tensor<3xf32>
train.step @empty(%x: tensor<3x0xf32>) {
  %e = train.exp %x : tensor<3x0xf32>
  %products = train.reduce_prod %e [1] : (tensor<3x0xf32>) -> tensor<3xf32>
  train.return %e, %products : tensor<3x0xf32>, tensor<3xf32>
}
