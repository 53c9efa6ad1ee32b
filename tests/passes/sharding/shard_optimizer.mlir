// RUN: stepc-opt %s --split-input-file --fuse-allreduce=max-count=2 --shard-optimizer \
// RUN:   --verify-diagnostics > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t
// RUN: stepc-opt %t --split-input-file --shard-optimizer | diff %t -
// RUN: stepc-opt %t --split-input-file --decompose --fuse-kernels --convert-to-exec --elide-copies \
// RUN:   --hoist-coalesce-tensor --overlap-communication --plan-memory --verify-schedule \
// RUN:   | stepc-compare %s -
// RUN: stepc-opt %s --split-input-file --shard-optimizer | stepc-compare %s -

// Three ranks divide none of the sizes. The loss keeps an allreduce, and the count stays whole.
// CHECK:       @m : tensor<2x4xf32> sharded
// CHECK-NEXT:  @v : tensor<2x4xf32> sharded
// CHECK-NEXT:  @t : tensor<f32>{{$}}
// CHECK-NEXT:  @velocity : tensor<5xf32> sharded
// CHECK-LABEL: @two_buckets
// CHECK:       %[[FIRST:.*]]:2 = train.reduce_scatter sum %dw, %db {{.*}} -> (tensor<3xf32>, tensor<2xf32>)
// CHECK:       %[[SECOND:.*]] = train.reduce_scatter sum %dc
// CHECK:       train.allreduce sum %loss
// CHECK:       %[[W:.*]] = train.shard
// CHECK:       %[[NEW:[^,]*]], {{.*}} = train.adamw %[[W]], %[[FIRST]]#0 {{.*}} : tensor<3xf32>, tensor<f32>
// CHECK:       %[[BOTH:.*]]:2 = train.all_gather %[[NEW]], {{.*}} -> (tensor<2x4xf32>, tensor<5xf32>)
// CHECK:       %[[C:.*]] = train.all_gather
// CHECK:       train.commit @w = %[[BOTH]]#0
// CHECK:       train.commit @c = %[[C]]
train.mesh data = 3
train.state parameter @w : tensor<2x4xf32>
train.state parameter @b : tensor<5xf32>
train.state parameter @c : tensor<2xf32>
train.state optimizer @m : tensor<2x4xf32>
train.state optimizer @v : tensor<2x4xf32>
train.state optimizer @t : tensor<f32>
train.state optimizer @velocity : tensor<5xf32>
train.state setting @rate : tensor<f32>
train.step @two_buckets(%dw: tensor<2x4xf32>, %db: tensor<5xf32>, %dc: tensor<2xf32>, %loss: tensor<f32>) {
  %gw = train.allreduce sum %dw over "data" : tensor<2x4xf32>
  %gb = train.allreduce sum %db over "data" : tensor<5xf32>
  %gc = train.allreduce sum %dc over "data" : tensor<2xf32>
  %total = train.allreduce sum %loss over "data" : tensor<f32>
  %r = train.read @rate : tensor<f32>
  %w = train.read @w : tensor<2x4xf32>
  %m = train.read @m : tensor<2x4xf32>
  %v = train.read @v : tensor<2x4xf32>
  %t = train.read @t : tensor<f32>
  %w1, %m1, %v1, %t1 = train.adamw %w, %gw moments %m, %v count %t
      lr %r betas %r, %r eps %r weight_decay %r : tensor<2x4xf32>, tensor<f32>, tensor<f32>
  %b = train.read @b : tensor<5xf32>
  %u = train.read @velocity : tensor<5xf32>
  %b1, %u1 = train.sgd %b, %gb lr %r weight_decay %r velocity %u momentum %r
      : (tensor<5xf32>, tensor<5xf32>, tensor<f32>, tensor<f32>, tensor<5xf32>, tensor<f32>)
      -> (tensor<5xf32>, tensor<5xf32>)
  %c = train.read @c : tensor<2xf32>
  %c1 = train.sub %c, %gc : tensor<2xf32>
  train.commit @w = %w1 : tensor<2x4xf32>
  train.commit @m = %m1 : tensor<2x4xf32>
  train.commit @v = %v1 : tensor<2x4xf32>
  train.commit @t = %t1 : tensor<f32>
  train.commit @b = %b1 : tensor<5xf32>
  train.commit @velocity = %u1 : tensor<5xf32>
  train.commit @c = %c1 : tensor<2xf32>
  train.return %total : tensor<f32>
}

// -----

// The decay moves onto the piece, a rate for each column is cut as it is broadcast, and whoever
// wants the new weight whole gets the gathered one.
// CHECK:       @m : tensor<3x3xf32> sharded
// CHECK-LABEL: @primitives
// CHECK-NOT:   train.{{(mul|add|sub).*}}3x3
// CHECK:       %[[W:.*]] = train.all_gather
// CHECK:       train.matmul %[[W]], %[[W]]
train.mesh data = 2
train.state parameter @w : tensor<3x3xf32>
train.state optimizer @m : tensor<3x3xf32>
train.state setting @rates : tensor<3xf32>
train.step @primitives(%dw: tensor<9xf32>) {
  %flat = train.allreduce sum %dw over "data" : tensor<9xf32>
  %g = train.reshape %flat : (tensor<9xf32>) -> tensor<3x3xf32>
  %keep = train.constant dense<0.9> : tensor<3x3xf32>
  %m = train.read @m : tensor<3x3xf32>
  %kept = train.mul %m, %keep : tensor<3x3xf32>
  %m1 = train.add %kept, %g : tensor<3x3xf32>
  %rates = train.read @rates : tensor<3xf32>
  %move = train.mul %m1, %rates : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3x3xf32>
  %w = train.read @w : tensor<3x3xf32>
  %decayed = train.mul %w, %keep : tensor<3x3xf32>
  %w1 = train.sub %decayed, %move : tensor<3x3xf32>
  %square = train.matmul %w1, %w1 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  train.commit @m = %m1 : tensor<3x3xf32>
  train.commit @w = %w1 : tensor<3x3xf32>
  train.return %square : tensor<3x3xf32>
}

// -----

// The padding of `exp` is not zero, and must not count. The two sums that only the results need
// share an allreduce, and the scalar's gradient, which is whole, counts once in the norm.
// CHECK-LABEL: @reductions
// CHECK:       train.reduce_scatter
// CHECK-DAG:   train.coalesce_tensor {{.*}} at [0, 64]
// CHECK-DAG:   train.allreduce min
// CHECK-DAG:   train.all_gather
train.mesh data = 4
train.state parameter @w : tensor<5xf32>
train.step @reductions(%dw: tensor<5xf32>, %ds: tensor<f32>) {
  %g = train.allreduce sum %dw over "data" : tensor<5xf32>
  %s = train.allreduce sum %ds over "data" : tensor<f32>
  %square = train.mul %g, %g : tensor<5xf32>
  %small = train.tanh %square : tensor<5xf32>
  %e = train.exp %small : tensor<5xf32>
  %norm = train.global_norm %e, %s : (tensor<5xf32>, tensor<f32>) -> tensor<f32>
  %sum = train.reduce_sum %e [0] : (tensor<5xf32>) -> tensor<1xf32>
  %mean = train.reduce_mean %e [0] : (tensor<5xf32>) -> tensor<f32>
  %least = train.reduce_min %e [0] : (tensor<5xf32>) -> tensor<f32>
  %clipped = train.div %g, %norm : (tensor<5xf32>, tensor<f32>) -> tensor<5xf32>
  %w = train.read @w : tensor<5xf32>
  %w1 = train.sub %w, %clipped : tensor<5xf32>
  train.commit @w = %w1 : tensor<5xf32>
  train.return %norm, %sum, %mean, %least : tensor<f32>, tensor<1xf32>, tensor<f32>, tensor<f32>
}

// -----

// The second update needs the first weight whole, so the two cannot be gathered together.
// CHECK-LABEL: @one_after_the_other
// CHECK:       train.reduce_scatter sum %da, %db
// CHECK-COUNT-2: train.all_gather
train.mesh data = 2
train.state parameter @a : tensor<2x2xf32>
train.state parameter @b : tensor<2x2xf32>
train.step @one_after_the_other(%da: tensor<2x2xf32>, %db: tensor<2x2xf32>) {
  %a = train.allreduce sum %da over "data" : tensor<2x2xf32>
  %g = train.allreduce sum %db over "data" : tensor<2x2xf32>
  %turned = train.transpose %a [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = train.add %g, %turned : tensor<2x2xf32>
  train.commit @a = %a : tensor<2x2xf32>
  train.commit @b = %b : tensor<2x2xf32>
  train.return
}

// -----

// A tied weight's gradient, and its new value, pass between the stages as pieces.
// CHECK-LABEL: @owner
// CHECK:       train.receive from 1 over "stage" : tensor<3xf32>
// CHECK:       train.send {{.*}} : tensor<3xf32>
// CHECK-LABEL: @other
// CHECK:       %[[PART:.*]] = train.reduce_scatter
// CHECK-NEXT:  train.send %[[PART]]
// CHECK-NEXT:  %[[NEW:.*]] = train.receive
// CHECK-NEXT:  train.all_gather %[[NEW]]
train.mesh stage = 2, data = 2
train.state parameter @w : tensor<5xf32>
train.step @owner stage 0 (%x: tensor<5xf32>, %y: tensor<5xf32>) {
  %own = train.allreduce sum %x over "data" : tensor<5xf32>
  %part = train.receive from 1 over "stage" : tensor<5xf32>
  %g = train.add %own, %part : tensor<5xf32>
  %w = train.read @w : tensor<5xf32>
  %w1 = train.sub %w, %g : tensor<5xf32>
  train.send %w1 to 1 over "stage" : tensor<5xf32>
  train.commit @w = %w1 : tensor<5xf32>
  train.return
}
train.step @other stage 1 (%x: tensor<5xf32>, %y: tensor<5xf32>) {
  %part = train.allreduce sum %y over "data" : tensor<5xf32>
  train.send %part to 0 over "stage" : tensor<5xf32>
  %w1 = train.receive from 0 over "stage" : tensor<5xf32>
  train.commit @w = %w1 : tensor<5xf32>
  train.return
}

// -----

// CHECK-NOT:   sharded
// CHECK-LABEL: @one_rank
// CHECK-NEXT:  train.allreduce
train.state parameter @w : tensor<4xf32>
train.state optimizer @m : tensor<4xf32>
train.step @one_rank(%dw: tensor<4xf32>) {
  %g = train.allreduce sum %dw over "data" : tensor<4xf32>
  train.commit @w = %g : tensor<4xf32>
  train.commit @m = %g : tensor<4xf32>
  train.return
}
