// A transformer with a tied embedding, a mask, dropout, ignored labels and clipping gives the same
// results, states and fault with stages as without.

// DEFINE: %{stages} =
// DEFINE: %{batches} =
// DEFINE: %{precision} =
// DEFINE: %{scaling} =
// DEFINE: %{tolerance} =
// DEFINE: %{passes} = --check-indices --weigh-loss=micro-batches=%{batches} %{precision} \
// DEFINE:   --assign-stages=micro-batches=%{batches} --insert-allreduce=micro-batches=%{batches} \
// DEFINE:   %{scaling} --autodiff --accumulate=micro-batches=%{batches} --guard-state \
// DEFINE:   --partition-pipeline
// DEFINE: %{data} =
// DEFINE: %{compare} = stepc-opt %s --set-ranks=ranks=%{data} -o %t.mesh && \
// DEFINE:   stepc-opt %t.mesh %{passes} -o %t.whole && \
// DEFINE:   stepc-opt %t.mesh --set-ranks=stages=%{stages} %{passes} -o %t && \
// DEFINE:   stepc-compare %t.whole %t %{tolerance}

// REDEFINE: %{stages} = 2
// REDEFINE: %{data} = 1
// REDEFINE: %{batches} = 1
// RUN: %{compare}

// REDEFINE: %{batches} = 3
// RUN: %{compare}
// RUN: FileCheck %s < %t

// REDEFINE: %{stages} = 4
// RUN: %{compare}

// REDEFINE: %{stages} = 2
// REDEFINE: %{data} = 2
// REDEFINE: %{batches} = 2
// RUN: %{compare}

// REDEFINE: %{stages} = 3
// REDEFINE: %{batches} = 1
// RUN: %{compare}

// REDEFINE: %{batches} = 2
// REDEFINE: %{precision} = --fp8-insert-scaling='history=4 micro-batches=2'
// RUN: %{compare}

// REDEFINE: %{precision} = --amp-insert-casts=type=f16
// REDEFINE: %{scaling} = --scale-loss=init-scale=128
// REDEFINE: %{tolerance} = --tolerance=2e-3
// RUN: %{compare}
// RUN: FileCheck %s --check-prefix SCALE < %t

// With this scale the step overflows, and every stage skips it.
// REDEFINE: %{scaling} = --scale-loss=init-scale=1e30
// RUN: stepc-opt %t.mesh --set-ranks=stages=3 %{passes} | stepc-interpret - \
// RUN:   | FileCheck %s --check-prefix SKIP

// The same holds of the commands, under each schedule.
// RUN: stepc-opt %s --stepc-pipeline='ranks=2 accumulate=3' -o %t.whole
// RUN: stepc-opt %s --stepc-pipeline='ranks=4 stages=2 accumulate=3' | stepc-compare %t.whole -
// RUN: stepc-opt %s --stepc-pipeline='ranks=6 stages=3 accumulate=3 schedule=f-then-b' \
// RUN:   | stepc-compare %t.whole -

// SCALE-COUNT-3: train.commit @amp.skipped
// SKIP: amp.skipped = [{{1|true}}]

// The tied table and its gradient cross once a step, and of the clipping only scalars do.
// CHECK-LABEL: train.step @train.0 stage 0
// CHECK:       train.micro_batches 3
// CHECK-NOT:   train.{{send|receive}} {{.*}}tensor<32x16xf32>
// CHECK:       train.yield
// CHECK-DAG:   train.receive from 1 over "stage" : tensor<32x16xf32>
// CHECK-DAG:   train.send {{.*}} to 1 over "stage" : tensor<32x16xf32>
// CHECK-NOT:   @down
// CHECK-LABEL: train.step @train.1 stage 1
// CHECK-NOT:   @qkv

!tokens = tensor<2x4xi64>
!x = tensor<2x4x16xf32>
!qkv = tensor<2x4x48xf32>
!wide = tensor<2x4x32xf32>
!table = tensor<32x16xf32>
!f = tensor<f32>

train.state setting @seed : tensor<i64> = dense<7>
train.state parameter @table : !table = #train.normal<0.3>
train.state parameter @scale : tensor<16xf32> = #train.normal<1.0>
train.state parameter @qkv : tensor<48x16xf32> = #train.normal<0.2>
train.state parameter @up : !table = #train.normal<0.2>
train.state parameter @down : tensor<16x32xf32> = #train.normal<0.2>

train.step @train(%tokens: !tokens, %labels: !tokens, %keep: tensor<2x4xi1>) {
  %seed = train.read @seed : tensor<i64>
  %table = train.read @table : !table
  %scale = train.read @scale : tensor<16xf32>
  %qkv = train.read @qkv : tensor<48x16xf32>
  %up = train.read @up : !table
  %down = train.read @down : tensor<16x32xf32>
  %mask = train.reshape %keep : (tensor<2x4xi1>) -> tensor<2x1x4xi1>

  %x0 = train.embedding %table[%tokens] : (!table, !tokens) -> !x
  %key0 = train.random_key %seed id 0 : (tensor<i64>) -> tensor<i64>
  %x1 = train.dropout %x0 probability 0.25 key %key0 : (!x, tensor<i64>) -> !x
  %normal = train.layer_norm %x1 scale %scale epsilon 1.0e-5 : (!x, tensor<16xf32>) -> !x
  %joined = train.linear %normal, %qkv : (!x, tensor<48x16xf32>) -> !qkv
  %q, %k, %v = train.split %joined axis 2 : (!qkv) -> (!x, !x, !x)
  %mixed = train.attention %q, %k, %v scale 0.25 causal mask %mask
      : (!x, !x, !x, tensor<2x1x4xi1>) -> !x
  %x2 = train.add %x1, %mixed : !x

  %h = train.linear %x2, %up : (!x, !table) -> !wide
  %a = train.gelu %h : !wide
  %fed = train.linear %a, %down : (!wide, tensor<16x32xf32>) -> !x
  %key1 = train.random_key %seed id 1 : (tensor<i64>) -> tensor<i64>
  %dropped = train.dropout %fed probability 0.25 key %key1 : (!x, tensor<i64>) -> !x
  %x3 = train.add %x2, %dropped : !x
  %x4 = train.attention %x3, %x3, %x3 scale 0.25 mask %mask : (!x, !x, !x, tensor<2x1x4xi1>) -> !x
  %logits = train.linear %x4, %table : (!x, !table) -> !wide

  %ignored = train.constant dense<-100> : tensor<i64>
  %targets = train.select %keep, %labels, %ignored : (tensor<2x4xi1>, !tokens, tensor<i64>) -> !tokens
  %losses = train.cross_entropy %logits, %targets ignore_index -100
      : (!wide, !tokens) -> tensor<2x4xf32>
  %counted = train.cast %keep : (tensor<2x4xi1>) -> tensor<2x4xf32>
  %count = train.reduce_sum %counted [0, 1] : (tensor<2x4xf32>) -> !f
  %sum = train.reduce_sum %losses [0, 1] : (tensor<2x4xf32>) -> !f
  %loss = train.div %sum, %count : !f

  %g:5 = train.grad %loss wrt %table, %scale, %qkv, %up, %down
      : !f, !table, tensor<16xf32>, tensor<48x16xf32>, !table, tensor<16x32xf32>
  %norm = train.global_norm %g#0, %g#1, %g#2, %g#3, %g#4
      : (!table, tensor<16xf32>, tensor<48x16xf32>, !table, tensor<16x32xf32>) -> !f
  %limit = train.constant dense<0.5> : !f
  %factor = train.div %limit, %norm : !f
  %table_step = train.mul %g#0, %factor : (!table, !f) -> !table
  %table_new = train.sub %table, %table_step : !table
  train.commit @table = %table_new : !table
  %scale_step = train.mul %g#1, %factor : (tensor<16xf32>, !f) -> tensor<16xf32>
  %scale_new = train.sub %scale, %scale_step : tensor<16xf32>
  train.commit @scale = %scale_new : tensor<16xf32>
  %qkv_step = train.mul %g#2, %factor : (tensor<48x16xf32>, !f) -> tensor<48x16xf32>
  %qkv_new = train.sub %qkv, %qkv_step : tensor<48x16xf32>
  train.commit @qkv = %qkv_new : tensor<48x16xf32>
  %up_step = train.mul %g#3, %factor : (!table, !f) -> !table
  %up_new = train.sub %up, %up_step : !table
  train.commit @up = %up_new : !table
  %down_step = train.mul %g#4, %factor : (tensor<16x32xf32>, !f) -> tensor<16x32xf32>
  %down_new = train.sub %down, %down_step : tensor<16x32xf32>
  train.commit @down = %down_new : tensor<16x32xf32>
  train.return %loss, %norm : !f, !f
}
