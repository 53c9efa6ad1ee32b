// RUN: stepc-opt %s --split-input-file --convert-to-exec > %t
// RUN: FileCheck %s < %t --implicit-check-not exec.copy
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --convert-to-exec | diff %t -
// RUN: stepc-opt %t --split-input-file --stepc-pipeline | stepc-compare %s -

// Equal kernels are one, whatever their strides. One that differs in its operands' order is not.
// CHECK-COUNT-2: exec.kernel
// CHECK-NEXT: ^bb0
// CHECK-NOT: exec.kernel
// CHECK-LABEL: @shared_kernels
// CHECK: exec.launch [[KERNEL:@.*]](%x, %y)
// CHECK: exec.view {{.*}}[1, 2]
// CHECK: exec.launch [[KERNEL]](
// CHECK-NOT: [[KERNEL]]
// CHECK: exec.copy
!matrix = tensor<2x2xf32>
train.step @shared_kernels(%x: !matrix, %y: !matrix) {
  %a = train.sub %x, %y : !matrix
  %t = train.transpose %a [1, 0] : (!matrix) -> !matrix
  %b = train.sub %t, %y : !matrix
  %c = train.kernel [2, 2] (%b[2, 1], %y[2, 1]) : (!matrix, !matrix) -> !matrix {
  ^bb0(%first: f32, %second: f32):
    %difference = train.sub %second, %first : f32
    train.yield %difference : f32
  }
  train.return %c : !matrix
}

// -----

// A row is a bias, a column is not, and a matrix with gaps in its rows is copied.
// CHECK-LABEL: @products
// CHECK: exec.matmul {{.*}} bias %row
// CHECK-COUNT-2: exec.copy
// CHECK: exec.matmul {{.*}} accumulate
// CHECK: exec.copy
!matrix = tensor<2x2xf32>
train.step @products(%x: !matrix, %wide: tensor<2x4xf32>, %row: tensor<2xf32>,
                     %column: tensor<2x1xf32>) {
  %t = train.transpose %x [1, 0] : (!matrix) -> !matrix
  %a = train.matmul %x, %t plus %row : (!matrix, !matrix, tensor<2xf32>) -> !matrix
  %even = train.slice %wide axis 1 start 0 step 2 : (tensor<2x4xf32>) -> !matrix
  %b = train.matmul %a, %even plus %column : (!matrix, !matrix, tensor<2x1xf32>) -> !matrix
  train.return %b : !matrix
}

// -----

// Ops that work in place get a copy, and a collective is awaited at once.
// CHECK-LABEL: @in_place
// CHECK:      exec.copy %x into %[[TARGET:[0-9]+]]
// CHECK-NEXT: exec.scatter set %[[TARGET]]
// CHECK:      exec.copy %[[TARGET]] into %[[SUM:[0-9]+]]
// CHECK-NEXT: exec.allreduce sum %[[SUM]]
// CHECK-NEXT: exec.wait
// CHECK-COUNT-2: exec.copy
train.mesh data = 2
train.step @in_place(%x: tensor<4xf32>, %i: tensor<1xi64>, %update: tensor<1xf32>) {
  %set = train.scatter set %x[%i], %update axis 0
      : (tensor<4xf32>, tensor<1xi64>, tensor<1xf32>) -> tensor<4xf32>
  %sum = train.allreduce sum %set over "data" : tensor<4xf32>
  train.return %set, %sum : tensor<4xf32>, tensor<4xf32>
}

// -----

// The result is the old value, and both states are saved before either changes.
// CHECK-LABEL: @swap
// CHECK-COUNT-5: exec.copy
train.state parameter @a : tensor<2xf32>
train.state parameter @b : tensor<2xf32>
train.step @swap() {
  %a = train.read @a : tensor<2xf32>
  %b = train.read @b : tensor<2xf32>
  train.commit @a = %b : tensor<2xf32>
  train.commit @b = %a : tensor<2xf32>
  %old = train.read @a : tensor<2xf32>
  train.return %old : tensor<2xf32>
}

// -----

// One state becomes its own transpose, and the other stays as it is.
// CHECK-LABEL: @own_transpose
// CHECK-COUNT-2: exec.copy
train.state parameter @w : tensor<3x3xf32>
train.state parameter @same : tensor<f32>
train.step @own_transpose() {
  %w = train.read @w : tensor<3x3xf32>
  %t = train.transpose %w [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  train.commit @w = %t : tensor<3x3xf32>
  %same = train.read @same : tensor<f32>
  train.commit @same = %same : tensor<f32>
  train.return
}

// -----

// As in Fibonacci's rule, one carried value becomes the other. The pieces are cut from a transpose,
// and the value that is about to be overwritten is joined.
// CHECK-LABEL: @carried_values
// CHECK-COUNT-3: exec.copy
// CHECK: exec.micro_batches 3
// CHECK-COUNT-8: exec.copy
!pair = tensor<2xf32>
train.step @carried_values(%x: tensor<2x3xf32>, %start: !pair) {
  %t = train.transpose %x [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %r:3 = train.micro_batches 3 (%start, %start) : (!pair, !pair) -> (!pair, !pair, tensor<6xf32>) {
  ^bb0(%previous: !pair, %current: !pair):
    %piece = train.micro_batch %t : (tensor<3x2xf32>) -> !pair
    %sum = train.add %previous, %piece : !pair
    train.yield %current, %sum, %previous : !pair, !pair, !pair
  }
  train.return %r#0, %r#1, %r#2 : !pair, !pair, tensor<6xf32>
}

// -----

// A splat is stored once, and an empty part needs no copy.
// CHECK-LABEL: @concatenation
// CHECK: exec.constant dense<1.000000e+00> : tensor<f32>
// CHECK-COUNT-3: exec.copy
train.step @concatenation(%x: tensor<2x3xf32>, %none: tensor<2x0xf32>) {
  %ones = train.constant dense<1.0> : tensor<2x2xf32>
  %y = train.concat %ones, %none, %x axis 1
      : (tensor<2x2xf32>, tensor<2x0xf32>, tensor<2x3xf32>) -> tensor<2x5xf32>
  train.return %y : tensor<2x5xf32>
}

// -----

// CHECK-LABEL: @named_op
// CHECK: exec.launch
// CHECK: exec.copy
train.step @named_op(%x: tensor<2x3xf32>) {
  %y = train.softmax %x axis 0 : tensor<2x3xf32>
  train.return %y : tensor<2x3xf32>
}
