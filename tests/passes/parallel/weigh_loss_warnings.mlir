// The pass warns of each of these steps, or has nothing to do, and leaves it as it is.
// RUN: stepc-opt %s | grep -v "^module" > %t
// RUN: stepc-opt %s --weigh-loss --verify-diagnostics > %t.weighed
// RUN: grep -v "^module" %t.weighed | diff %t -
// RUN: grep "^module attributes {train.loss_is_averaged}" %t.weighed

!batch = tensor<4xf32>
!scalar = tensor<f32>

train.mesh data = 2
train.state parameter @w : !scalar

train.step @root_of_a_sum(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  %sum = train.reduce_sum %y [0] : (!batch) -> !scalar
  // expected-warning-re @+1 {{the loss is averaged equally {{.*}} because train.sqrt makes}}
  %loss = train.sqrt %sum : !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @trained_denominator(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  %sum = train.reduce_sum %y [0] : (!batch) -> !scalar
  // expected-warning @+1 {{because train.div}}
  %loss = train.div %w, %sum : !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @softmax_over_samples(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  // expected-warning @+1 {{because train.softmax}}
  %shares = train.softmax %y axis 0 : !batch
  %loss = train.reduce_sum %shares [0] : (!batch) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @samples_paired_in_reverse(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  // expected-warning @+1 {{because train.reverse}}
  %others = train.reverse %x axis 0 : (!batch) -> !batch
  %pairs = train.mul %y, %others : !batch
  %loss = train.reduce_mean %pairs [0] : (!batch) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @some_of_the_samples(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  // expected-warning @+1 {{because train.slice}}
  %later = train.slice %y axis 0 start 1 : (!batch) -> tensor<3xf32>
  %loss = train.reduce_mean %later [0] : (tensor<3xf32>) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @contrastive(%x: tensor<4x3xf32>) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (tensor<4x3xf32>, !scalar) -> tensor<4x3xf32>
  %t = train.transpose %y [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  // expected-warning @+1 {{because train.matmul}}
  %pairs = train.matmul %y, %t : (tensor<4x3xf32>, tensor<3x4xf32>) -> tensor<4x4xf32>
  %loss = train.reduce_sum %pairs [0, 1] : (tensor<4x4xf32>) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

// The same table of pairs, made by a linear layer whose weights are the samples.
train.step @contrastive_by_linear(%x: tensor<4x3xf32>) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (tensor<4x3xf32>, !scalar) -> tensor<4x3xf32>
  // expected-warning @+1 {{because train.linear}}
  %pairs = train.linear %y, %x : (tensor<4x3xf32>, tensor<4x3xf32>) -> tensor<4x4xf32>
  %loss = train.reduce_sum %pairs [0, 1] : (tensor<4x4xf32>) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return
}

train.step @other_result(%x: !batch) {
  %w = train.read @w : !scalar
  %y = train.mul %x, %w : (!batch, !scalar) -> !batch
  %loss = train.reduce_mean %y [0] : (!batch) -> !scalar
  // expected-warning-re @+1 {{result 1 is averaged equally {{.*}} because train.reduce_max}}
  %worst = train.reduce_max %y [0] : (!batch) -> !scalar
  %dw = train.grad %loss wrt %w : !scalar, !scalar
  train.return %loss, %worst : !scalar, !scalar
}

train.step @backward_is_written(%x: !batch) {
  %dw = train.reduce_sum %x [0] : (!batch) -> !scalar
  train.return %dw : !scalar
}
