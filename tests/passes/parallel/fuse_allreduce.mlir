// RUN: stepc-opt %s --split-input-file --fuse-allreduce > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact
// RUN: stepc-opt %t --split-input-file --fuse-allreduce | diff %t -
// RUN: stepc-opt %t --split-input-file --convert-to-exec --verify-schedule | stepc-compare %s -

// Slots follow the order that the inputs are ready in, 256 bytes apart, and the allreduce comes
// straight after the last.
// CHECK-LABEL: @order
// CHECK:      %[[FIRST:.*]] = train.neg
// CHECK:      %[[SECOND:.*]] = train.abs
// CHECK-NEXT: %[[BUCKET:.*]] = train.coalesce_tensor %[[FIRST]], %[[SECOND]] at [0, 128] {{.*}} -> tensor<134xf32>
// CHECK-NEXT: train.allreduce sum %[[BUCKET]]
// CHECK-NOT:  train.allreduce
// CHECK:      train.exp
// CHECK-NOT:  train.allreduce
train.mesh data = 3
train.step @order(%x: tensor<65xf32>, %y: tensor<2x3xf32>) {
  %first = train.neg %x : tensor<65xf32>
  %second = train.abs %y : tensor<2x3xf32>
  %later = train.exp %y : tensor<2x3xf32>
  %b = train.allreduce sum %second over "data" : tensor<2x3xf32>
  %a = train.allreduce sum %first over "data" : tensor<65xf32>
  train.return %a, %b, %later : tensor<65xf32>, tensor<2x3xf32>, tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @other_axis_type_or_reduction
// CHECK-NOT: train.coalesce_tensor
// CHECK: train.return
train.mesh data = 2, model = 2
train.step @other_axis_type_or_reduction(%x: tensor<f32>, %y: tensor<f64>) {
  %a = train.allreduce sum %x over "data" : tensor<f32>
  %b = train.allreduce sum %x over "model" : tensor<f32>
  %c = train.allreduce max %x over "data" : tensor<f32>
  %d = train.allreduce sum %y over "data" : tensor<f64>
  train.return %a, %b, %c, %d : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f64>
}

// -----

// Neither pair depends within itself, but fusing both the sums and the maxima would make a cycle.
// CHECK-LABEL: @cycle
// CHECK-NOT: train.coalesce_tensor
// CHECK: train.return
train.mesh data = 2
train.step @cycle(%x: tensor<f32>, %y: tensor<f32>) {
  %sum = train.allreduce sum %x over "data" : tensor<f32>
  %max = train.allreduce max %y over "data" : tensor<f32>
  %a = train.allreduce max %sum over "data" : tensor<f32>
  %b = train.allreduce sum %max over "data" : tensor<f32>
  train.return %a, %b : tensor<f32>, tensor<f32>
}

// -----

// The second allreduce needs the first inside a loop.
// CHECK-LABEL: @depends_through_a_loop
// CHECK-NOT: train.coalesce_tensor
// CHECK: train.return
train.mesh data = 2
train.step @depends_through_a_loop(%x: tensor<f32>) {
  %count = train.allreduce sum %x over "data" : tensor<f32>
  %total = train.micro_batches 2 (%x) : (tensor<f32>) -> tensor<f32> {
  ^bb0(%carried: tensor<f32>):
    %next = train.add %carried, %count : tensor<f32>
    train.yield %next : tensor<f32>
  }
  %sum = train.allreduce sum %total over "data" : tensor<f32>
  train.return %sum : tensor<f32>
}

// -----

// A user of the first result stood before the last input, and moves behind the bucket. One input is
// empty, and one is there twice.
// CHECK-LABEL: @early_user
// CHECK: train.neg
// CHECK: train.coalesce_tensor {{.*}} at [0, 64, 128, 128]
// CHECK: train.allreduce
// CHECK: train.exp
train.mesh data = 2
train.step @early_user(%x: tensor<2xf32>, %none: tensor<0xf32>) {
  %a = train.allreduce sum %x over "data" : tensor<2xf32>
  %again = train.allreduce sum %x over "data" : tensor<2xf32>
  %empty = train.allreduce sum %none over "data" : tensor<0xf32>
  %used = train.exp %a : tensor<2xf32>
  %late = train.neg %x : tensor<2xf32>
  %b = train.allreduce sum %late over "data" : tensor<2xf32>
  train.return %used, %again, %empty, %b
      : tensor<2xf32>, tensor<2xf32>, tensor<0xf32>, tensor<2xf32>
}
