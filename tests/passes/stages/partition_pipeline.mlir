// DEFINE: %{ranks} = 0
// DEFINE: %{batches} = 3
// DEFINE: %{compare} = stepc-opt %s --split-input-file --set-ranks=ranks=%{ranks} --expand-minimize \
// DEFINE:   --check-indices --weigh-loss=micro-batches=%{batches} --assign-stages \
// DEFINE:   --insert-allreduce=micro-batches=%{batches} --autodiff \
// DEFINE:   --accumulate=micro-batches=%{batches} --guard-state > %t.whole && \
// DEFINE:   stepc-opt %t.whole --split-input-file --partition-pipeline > %t && \
// DEFINE:   stepc-compare %t.whole %t
// RUN: %{compare}
// RUN: FileCheck %s --implicit-check-not train.stage_boundary < %t
// RUN: stepc-opt %t --split-input-file --assign-stages --partition-pipeline | diff %t -

// DEFINE: %{lower} = stepc-opt %t --split-input-file --fuse-allreduce --decompose --fuse-kernels \
// DEFINE:   --convert-to-exec --elide-copies --schedule-pipeline --overlap-communication \
// DEFINE:   --plan-memory --verify-schedule | stepc-compare %t.whole -
// RUN: %{lower}

// REDEFINE: %{ranks} = 6
// RUN: %{compare}
// RUN: %{lower}

// One micro-batch needs no loop.
// REDEFINE: %{batches} = 1
// RUN: %{compare}
// RUN: %{lower}
// RUN: not grep train.turn %t

// The weight's gradient waits until the input's has been sent.
// CHECK-LABEL: @halves.0 stage 0
// CHECK-NOT:   @b
// CHECK:       [[H:%.*]] = train.linear
// CHECK-NEXT:  train.send [[H]] to 1
// CHECK-NEXT:  train.turn
// CHECK-NEXT:  train.receive from 1
// CHECK:       train.yield
// CHECK-NOT:   @b
// CHECK-LABEL: @halves.1 stage 1
// CHECK-NOT:   @a
// CHECK:       ^bb0
// CHECK-NEXT:  train.receive from 0
// CHECK:       train.reduce_mean
// CHECK:       train.turn
// CHECK:       train.matmul
// CHECK-NOT:   train.matmul
// CHECK:       train.send {{.*}} to 0
// CHECK:       train.matmul {{.*}} plus
// CHECK:       train.yield
// CHECK-NOT:   @a
// CHECK:       train.return
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.step @halves(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %squares = train.mul %h1, %h1 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// A value goes straight to the stage that needs it, and its gradient straight back. Booleans and
// integers cross too, and the stage that checks those indices tells the others of a fault.
// CHECK-LABEL: @skips.0 stage 0
// CHECK-DAG:   train.send {{.*}} to 1 over "stage" : tensor<2x4xi1>
// CHECK-DAG:   train.send {{.*}} to 2 over "stage" : tensor<2x4xf32>
// CHECK-DAG:   train.send {{.*}} to 2 over "stage" : tensor<2x4xi64>
// CHECK:       train.turn
// CHECK-NEXT:  train.receive from 2
// CHECK-NEXT:  train.receive from 1
// CHECK:       train.report_fault
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 3
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.step @skips(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %is_larger = train.compare gt %h, %x : (!x, !x) -> tensor<2x4xi1>
  %places = train.cast %is_larger : (tensor<2x4xi1>) -> tensor<2x4xi64>
  %m = train.next_stage %h : !x
  %g = train.linear %m, %b : (!x, !w) -> !x
  %chosen = train.select %is_larger, %g, %x : (tensor<2x4xi1>, !x, !x) -> !x
  %n = train.next_stage %chosen : !x
  %k = train.linear %n, %c : (!x, !w) -> !x
  %picked = train.gather %k[%places] axis 1 : (!x, tensor<2x4xi64>) -> !x
  %y = train.add %picked, %h : !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// Each stage makes the mask and the noise for itself, the noise from the first stage's seed.
// CHECK-LABEL: @masks.0 stage 0
// CHECK:       [[SEED:%.*]] = train.read @seed
// CHECK-NEXT:  train.send [[SEED]] to 1
// CHECK:       train.compare
// CHECK-LABEL: @masks.1 stage 1
// CHECK-NEXT:  [[SEED:%.*]] = train.receive from 0 over "stage" : tensor<i64>
// CHECK:       train.random_key [[SEED]]
// CHECK:       train.compare
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state setting @seed : tensor<i64>
train.step @masks(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %seed = train.read @seed : tensor<i64>
  %key = train.random_key %seed id 0 : (tensor<i64>) -> tensor<i64>
  %noise = train.random_uniform %key : (tensor<i64>) -> !x
  %mask = train.compare gt %x, %noise : (!x, !x) -> tensor<2x4xi1>
  %h = train.linear %x, %a : (!x, !w) -> !x
  %masked = train.select %mask, %h, %x : (tensor<2x4xi1>, !x, !x) -> !x
  %m = train.next_stage %masked : !x
  %g = train.linear %m, %b : (!x, !w) -> !x
  %y = train.select %mask, %g, %noise : (tensor<2x4xi1>, !x, !x) -> !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// The first holder of a tied weight updates it for all, and so only it needs the momentum.
// CHECK-LABEL: @tied.0 stage 0
// CHECK:       train.yield
// CHECK-DAG:   train.receive from 1 over "stage" : tensor<4x4xf32>
// CHECK-DAG:   train.receive from 2 over "stage" : tensor<4x4xf32>
// CHECK:       [[NEW:%[^,]*]], {{.*}} = train.sgd
// CHECK-NEXT:  train.send [[NEW]] to 1
// CHECK-NEXT:  train.send [[NEW]] to 2
// CHECK-LABEL: @tied.1 stage 1
// CHECK-NOT:   momentum
// CHECK:       train.yield
// CHECK:       [[NEW:%.*]] = train.receive from 0 over "stage" : tensor<4x4xf32>
// CHECK-NEXT:  train.commit @w = [[NEW]]
// CHECK-LABEL: @tied.2 stage 2
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 3
train.state parameter @w : !w
train.step @tied(%x: !x) {
  %w = train.read @w : !w
  %h0 = train.linear %x, %w : (!x, !w) -> !x
  %h1 = train.linear %h0, %w : (!x, !w) -> !x
  %h2 = train.linear %h1, %w : (!x, !w) -> !x
  %squares = train.mul %h2, %h2 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// No gradient goes to a frozen stage.
// CHECK-LABEL: @frozen.0 stage 0
// CHECK:       train.send
// CHECK-NEXT:  train.turn
// CHECK-NEXT:  train.yield
// CHECK-NOT:   train.commit
// CHECK-LABEL: @frozen.1 stage 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.step @frozen(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %squares = train.mul %h1, %h1 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  %db = train.grad %loss wrt %b : !f, !w
  %new = train.sub %b, %db : !w
  train.commit @b = %new : !w
  train.return %loss : !f
}

// -----

// A penalty is summed where its weights are. One that nothing else uses is on the last stage.
// CHECK-LABEL: @penalty.0 stage 0
// CHECK-NOT:   {{@b|@c|stage" : tensor<4x4}}
// CHECK-LABEL: @penalty.1 stage 1
// CHECK-NOT:   {{@a|stage" : tensor<4x4}}
// CHECK:       train.return
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.step @penalty(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %y = train.linear %h, %b : (!x, !w) -> !x
  %squares = train.mul %y, %y : !x
  %fit = train.reduce_mean %squares [0, 1] : (!x) -> !f
  %a2 = train.mul %a, %a : !w
  %a_sum = train.reduce_sum %a2 [0, 1] : (!w) -> !f
  %b2 = train.mul %b, %b : !w
  %b_sum = train.reduce_sum %b2 [0, 1] : (!w) -> !f
  %c2 = train.mul %c, %c : !w
  %c_sum = train.reduce_sum %c2 [0, 1] : (!w) -> !f
  %two = train.add %a_sum, %b_sum : !f
  %penalty = train.add %two, %c_sum : !f
  %loss = train.add %fit, %penalty : !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  train.return %loss : !f
}

// -----

// A buffer stays with its layer, and is updated before the turn. A counter that both stages use is
// committed from the first. Every stage gets the other results.
// CHECK-LABEL: @buffers.0 stage 0
// CHECK:       ^bb0
// CHECK:       train.max
// CHECK:       train.turn
// CHECK:       train.commit @running
// CHECK-LABEL: @buffers.1 stage 1
// CHECK-NOT:   @running
// CHECK:       train.commit @count
// CHECK-NOT:   @running
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state buffer @running : !x
train.state buffer @count : !f
train.step @buffers(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %running = train.read @running : !x
  %count = train.read @count : !f
  %h = train.linear %x, %a : (!x, !w) -> !x
  %scaled = train.mul %h, %running : !x
  %shifted = train.add %scaled, %count : (!x, !f) -> !x
  %m = train.next_stage %shifted : !x
  %g = train.linear %m, %b : (!x, !w) -> !x
  %y = train.add %g, %count : (!x, !f) -> !x
  %squares = train.mul %y, %y : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  train.minimize %loss with sgd {lr = 0.5, momentum = 0.5} : !f
  %largest = train.max %running, %h : !x
  train.commit @running = %largest : !x
  %one = train.constant dense<1.0> : !f
  %next = train.add %count, %one : !f
  train.commit @count = %next : !f
  %both = train.sub %h, %g : !x
  train.return %loss, %h, %both : !f, !x, !x
}

// -----

// Clipping and an optimizer that are spelled out in primitives send only scalars.
// CHECK-LABEL: @spelled_out.0 stage 0
// CHECK-NOT:   {{@b|stage" : tensor<4x4}}
// CHECK-LABEL: @spelled_out.1 stage 1
// CHECK-NOT:   {{@a|stage" : tensor<4x4}}
// CHECK:       train.return
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state optimizer @b.mean : !w
train.state optimizer @a.mean : !w
train.step @spelled_out(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h0 = train.linear %x, %a : (!x, !w) -> !x
  %h1 = train.linear %h0, %b : (!x, !w) -> !x
  %squares = train.mul %h1, %h1 : !x
  %loss = train.reduce_mean %squares [0, 1] : (!x) -> !f
  %da, %db = train.grad %loss wrt %a, %b : !f, !w, !w
  %da2 = train.mul %da, %da : !w
  %a_sum = train.reduce_sum %da2 [0, 1] : (!w) -> !f
  %db2 = train.mul %db, %db : !w
  %b_sum = train.reduce_sum %db2 [0, 1] : (!w) -> !f
  %sum = train.add %a_sum, %b_sum : !f
  %factor = train.rsqrt %sum : !f
  %a_mean = train.read @a.mean : !w
  %a_decayed = train.mul %a_mean, %factor : (!w, !f) -> !w
  %a_step = train.add %a_decayed, %da : !w
  %a_new = train.sub %a, %a_step : !w
  train.commit @a.mean = %a_step : !w
  train.commit @a = %a_new : !w
  %b_mean = train.read @b.mean : !w
  %b_decayed = train.mul %b_mean, %factor : (!w, !f) -> !w
  %b_step = train.add %b_decayed, %db : !w
  %b_new = train.sub %b, %b_step : !w
  train.commit @b.mean = %b_step : !w
  train.commit @b = %b_new : !w
  train.return %loss : !f
}

// -----

// A count that comes from frozen layers needs a pipelined loop of its own, ahead of the other.
// CHECK-LABEL:   @early_loop.0 stage 0
// CHECK-COUNT-2: train.turn
// CHECK-LABEL:   @early_loop.1 stage 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state parameter @c : !w
train.step @early_loop(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %c = train.read @c : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %m = train.next_stage %h : !x
  %g = train.linear %m, %b : (!x, !w) -> !x
  %y = train.linear %g, %c : (!x, !w) -> !x
  %is_larger = train.compare gt %g, %x : (!x, !x) -> tensor<2x4xi1>
  %ones = train.cast %is_larger : (tensor<2x4xi1>) -> tensor<2x4xi64>
  %count = train.reduce_sum %ones [0, 1] : (tensor<2x4xi64>) -> tensor<i64>
  %weight = train.cast %count : (tensor<i64>) -> !f
  %squares = train.mul %y, %y : !x
  %fit = train.reduce_mean %squares [0, 1] : (!x) -> !f
  %loss = train.mul %fit, %weight : !f
  %dc = train.grad %loss wrt %c : !f, !w
  train.return %loss, %dc : !f, !w
}

// -----

// An input that both stages use has no boundary. The parts of its gradient meet on the first.
// CHECK-LABEL: @input_gradient.0 stage 0
// CHECK:       train.turn
// CHECK-NEXT:  train.receive from 1
// CHECK-NEXT:  train.receive from 1
// CHECK-LABEL: @input_gradient.1 stage 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.step @input_gradient(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %g = train.linear %h, %b : (!x, !w) -> !x
  %y = train.mul %g, %x : !x
  %loss = train.reduce_mean %y [0, 1] : (!x) -> !f
  %dx, %da = train.grad %loss wrt %x, %a : !f, !x, !w
  train.return %dx, %da : !x, !w
}

// -----

// The two losses end on different stages, and both train @a.
// CHECK-LABEL: @two_losses.0 stage 0
// CHECK-NOT:   @b
// CHECK-LABEL: @two_losses.1 stage 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.step @two_losses(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %h = train.linear %x, %a : (!x, !w) -> !x
  %first = train.reduce_mean %h [0, 1] : (!x) -> !f
  %m = train.next_stage %h : !x
  %g = train.linear %m, %b : (!x, !w) -> !x
  %second = train.reduce_mean %g [0, 1] : (!x) -> !f
  %da1 = train.grad %first wrt %a : !f, !w
  %da2, %db = train.grad %second wrt %a, %b : !f, !w, !w
  %da = train.add %da1, %da2 : !w
  train.return %first, %second, %da, %db : !f, !f, !w, !w
}

// -----

// Results made of the input and a later stage's scalar or buffer are computed on that stage.
// CHECK-LABEL: @late_results.0 stage 0
// CHECK-NOT:   @peak
// CHECK-LABEL: @late_results.1 stage 1
!x = tensor<2x4xf32>
!w = tensor<4x4xf32>
!f = tensor<f32>
train.mesh stage = 2
train.state parameter @a : !w
train.state parameter @b : !w
train.state buffer @peak : !x
train.step @late_results(%x: !x) {
  %a = train.read @a : !w
  %b = train.read @b : !w
  %peak = train.read @peak : !x
  %h = train.linear %x, %a : (!x, !w) -> !x
  %y = train.linear %h, %b : (!x, !w) -> !x
  %largest = train.reduce_max %y [0, 1] : (!x) -> !f
  %scaled = train.mul %x, %largest : (!x, !f) -> !x
  %shifted = train.add %x, %peak : !x
  %new_peak = train.max %peak, %y : !x
  train.commit @peak = %new_peak : !x
  train.return %y, %scaled, %shifted : !x, !x, !x
}
