// RUN: stepc-opt %s --split-input-file --fuse-kernels --convert-to-exec > %t.before
// RUN: stepc-opt %t.before --split-input-file --elide-copies > %t
// RUN: FileCheck %s < %t --implicit-check-not exec.copy
// RUN: stepc-compare %t.before %t --exact
// RUN: stepc-opt %t --split-input-file --elide-copies --verify-schedule \
// RUN:   | stepc-compare %t.before - --exact

// A planned program is left alone.
// RUN: stepc-opt %t.before --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --elide-copies | diff %t.planned -

// CHECK-LABEL: @update_in_place
// CHECK: %[[W:.*]] = exec.state @w
// CHECK: exec.launch {{.*}}(%[[W]], %x) into %[[W]]
train.state parameter @w : tensor<4xf32>
train.step @update_in_place(%x: tensor<4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %new = train.sub %w, %x : tensor<4xf32>
  train.commit @w = %new : tensor<4xf32>
  train.return
}

// -----

// CHECK-LABEL: @backward_needs_the_old_weight
// CHECK: exec.matmul
// CHECK: exec.copy
!matrix = tensor<2x2xf32>
train.state parameter @w : !matrix
train.step @backward_needs_the_old_weight(%x: !matrix) {
  %w = train.read @w : !matrix
  %new = train.sub %w, %x : !matrix
  train.commit @w = %new : !matrix
  %dx = train.matmul %x, %w : (!matrix, !matrix) -> !matrix
  train.return %dx : !matrix
}

// -----

// CHECK-LABEL: @result_is_the_old_weight
// CHECK-COUNT-2: exec.copy
train.state parameter @w : tensor<4xf32>
train.step @result_is_the_old_weight(%x: tensor<4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %new = train.sub %w, %x : tensor<4xf32>
  train.commit @w = %new : tensor<4xf32>
  train.return %w : tensor<4xf32>
}

// -----

// Each update reads its state at other points than it writes: transposed, through a table, and as
// the operand of a product.
// CHECK-LABEL: @read_elsewhere
// CHECK-COUNT-3: exec.copy
!matrix = tensor<3x3xf32>
train.state parameter @a : !matrix
train.state parameter @b : tensor<4xf32>
train.state parameter @c : !matrix
train.step @read_elsewhere(%x: !matrix, %i: tensor<4xi64>) {
  %a = train.read @a : !matrix
  %t = train.transpose %a [1, 0] : (!matrix) -> !matrix
  %sum = train.add %a, %t : !matrix
  train.commit @a = %sum : !matrix
  %b = train.read @b : tensor<4xf32>
  %picked = train.gather %b[%i] axis 0 : (tensor<4xf32>, tensor<4xi64>) -> tensor<4xf32>
  train.commit @b = %picked : tensor<4xf32>
  %c = train.read @c : !matrix
  %product = train.matmul %x, %c : (!matrix, !matrix) -> !matrix
  train.commit @c = %product : !matrix
  train.return
}

// -----

// A product writes its transpose by columns, but not if it has a bias.
// CHECK-LABEL: @transposed_product
// CHECK: exec.matmul
// CHECK: exec.matmul {{.*}} bias
// CHECK: exec.copy
train.step @transposed_product(%x: tensor<2x3xf32>, %y: tensor<3x3xf32>, %bias: tensor<3xf32>) {
  %a = train.matmul %x, %y : (tensor<2x3xf32>, tensor<3x3xf32>) -> tensor<2x3xf32>
  %b = train.matmul %x, %y plus %bias
      : (tensor<2x3xf32>, tensor<3x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  %at = train.transpose %a [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %bt = train.transpose %b [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  train.return %at, %bt : tensor<3x2xf32>, tensor<3x2xf32>
}

// -----

// Parts are made inside the whole, but a value that is there twice has only one place.
// CHECK-LABEL: @concatenation
// CHECK: exec.copy
!part = tensor<2x3xf32>
train.step @concatenation(%x: !part, %y: !part) {
  %a = train.exp %x : !part
  %b = train.abs %y : !part
  %whole = train.concat %a, %b, %a axis 1 : (!part, !part, !part) -> tensor<2x9xf32>
  train.return %whole : tensor<2x9xf32>
}

// -----

// The first scatter's input is still needed. The second's is not.
// CHECK-LABEL: @scatters
// CHECK: exec.copy
// CHECK-COUNT-2: exec.scatter
!row = tensor<4xf32>
train.step @scatters(%x: !row, %i: tensor<4xi64>) {
  %e = train.exp %x : !row
  %once = train.scatter add %e[%i], %x axis 0 : (!row, tensor<4xi64>, !row) -> !row
  %twice = train.scatter add %once[%i], %e axis 0 : (!row, tensor<4xi64>, !row) -> !row
  train.return %twice : !row
}

// -----

// An allreduce must not overwrite a value that the rank still needs, nor a broadcast's one element.
// CHECK-LABEL: @allreduces
// CHECK: exec.copy
// CHECK: exec.allreduce
// CHECK: exec.copy
// CHECK: exec.allreduce
train.mesh data = 2
train.step @allreduces(%x: tensor<4xf32>, %y: tensor<f32>) {
  %own = train.exp %x : tensor<4xf32>
  %sum = train.allreduce sum %own over "data" : tensor<4xf32>
  %one = train.exp %y : tensor<f32>
  %four = train.broadcast %one : (tensor<f32>) -> tensor<4xf32>
  %max = train.allreduce max %four over "data" : tensor<4xf32>
  train.return %own, %sum, %max : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// -----

// A loop adds into the state itself, and writes its pieces into the result.
// CHECK-LABEL: @accumulator
// CHECK: %[[SUM:.*]] = exec.state @sum
// CHECK: exec.matmul {{.*}} into %[[SUM]] accumulate
!matrix = tensor<2x2xf32>
train.state buffer @sum : !matrix
train.step @accumulator(%x: tensor<6x2xf32>) {
  %old = train.read @sum : !matrix
  %new, %y = train.micro_batches 3 (%old) : (!matrix) -> (!matrix, tensor<6x2xf32>) {
  ^bb0(%sum: !matrix):
    %piece = train.micro_batch %x : (tensor<6x2xf32>) -> !matrix
    %next = train.matmul %piece, %piece plus %sum : (!matrix, !matrix, !matrix) -> !matrix
    %e = train.exp %piece : !matrix
    train.yield %next, %e : !matrix, !matrix
  }
  train.commit @sum = %new : !matrix
  train.return %y : tensor<6x2xf32>
}

// -----

// Every micro-batch needs the value that the carried one started from.
// CHECK-LABEL: @loop_needs_the_first_value
// CHECK: exec.copy
// CHECK: exec.micro_batches
!pair = tensor<2xf32>
train.step @loop_needs_the_first_value(%x: !pair) {
  %first = train.exp %x : !pair
  %last = train.micro_batches 3 (%first) : (!pair) -> !pair {
  ^bb0(%power: !pair):
    %next = train.mul %power, %first : !pair
    train.yield %next : !pair
  }
  train.return %last : !pair
}

// -----

// The source changes while its copy is still to be read.
// CHECK-LABEL: @source_changes
// CHECK-COUNT-4: exec.copy
train.state buffer @s : tensor<2xf32>
exec.program @source_changes(%x: !exec.view<2xf32>) {
  %s = exec.state @s : <2xf32>
  %saved = exec.alloc : <2xf32>
  %out = exec.result 0 : <2xf32>
  exec.copy %s into %saved : <2xf32>
  exec.copy %x into %out : <2xf32>
  exec.copy %out into %s : <2xf32>
  exec.copy %saved into %out : <2xf32>
}
