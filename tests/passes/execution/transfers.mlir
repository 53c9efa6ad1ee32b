// Messages and sharded collectives, from convert-to-exec to overlap-communication.
// RUN: stepc-opt %s --split-input-file --convert-to-exec --verify-schedule > %t.copied
// RUN: FileCheck %s --check-prefix=COPIED < %t.copied
// RUN: stepc-compare %s %t.copied --exact
// RUN: stepc-opt %t.copied --split-input-file --elide-copies --schedule-pipeline \
// RUN:   --overlap-communication --plan-memory --verify-schedule > %t
// RUN: FileCheck %s --implicit-check-not=exec.copy < %t
// RUN: stepc-compare %s %t --exact

// The moment is updated in place, and the all-gather writes straight into the parameter.
// CHECK-LABEL: @sharded
// CHECK-DAG: %[[W:.*]] = exec.state @w
// CHECK-DAG: exec.reduce_scatter sum %x
// CHECK:     exec.shard %[[W]]
// CHECK:     exec.wait
// CHECK:     exec.all_gather %{{.*}} into %[[W]]
train.mesh data = 3
train.state parameter @w : tensor<2x4xf32>
train.state optimizer @m : tensor<2x4xf32> sharded
train.step @sharded(%x: tensor<2x4xf32>) {
  %w = train.read @w : tensor<2x4xf32>
  %m = train.read @m : tensor<3xf32>
  %g = train.reduce_scatter sum %x over "data" : (tensor<2x4xf32>) -> tensor<3xf32>
  %own = train.shard %w over "data" : (tensor<2x4xf32>) -> tensor<3xf32>
  %moment = train.add %m, %g : tensor<3xf32>
  %piece = train.sub %own, %moment : tensor<3xf32>
  %new = train.all_gather %piece over "data" : (tensor<3xf32>) -> tensor<2x4xf32>
  train.commit @m = %moment : tensor<3xf32>
  train.commit @w = %new : tensor<2x4xf32>
  train.return
}

// -----

// Both stages send first, so neither may await its send at once. A receive writes into the state.
// COPIED-LABEL: @left
// COPIED:      %[[OUT:.*]] = exec.send
// COPIED-NOT:  exec.wait
// COPIED:      %[[IN:.*]] = exec.receive
// COPIED-NEXT: exec.wait %[[IN]]
// COPIED-NEXT: exec.wait %[[OUT]]
// CHECK-LABEL: @left
// CHECK:      exec.send %x
// CHECK-NEXT: %[[S:.*]] = exec.state @l
// CHECK-NEXT: exec.receive %[[S]]
train.mesh stage = 2
train.state buffer @l : tensor<4xf32>
train.state buffer @r : tensor<4xf32>
train.step @left stage 0 (%x: tensor<4xf32>) {
  train.send %x to 1 over "stage" : tensor<4xf32>
  %y = train.receive from 1 over "stage" : tensor<4xf32>
  train.commit @l = %y : tensor<4xf32>
  train.return
}

// The receive could start first, but keeps its place.
// CHECK-LABEL: @right
// CHECK: exec.launch
// CHECK: exec.send
// CHECK: exec.receive
train.step @right stage 1 (%x: tensor<4xf32>) {
  %z = train.exp %x : tensor<4xf32>
  train.send %z to 0 over "stage" : tensor<4xf32>
  %y = train.receive from 0 over "stage" : tensor<4xf32>
  train.commit @r = %y : tensor<4xf32>
  train.return
}

// -----

// The loop is not peeled. Its gradient's send is awaited only after the weight's is computed.
train.mesh stage = 2, data = 2
train.state parameter @w : tensor<4xf32>
train.step @first stage 0 (%x: tensor<8xf32>) {
  train.micro_batches 2 () : () -> () {
    %piece = train.micro_batch %x : (tensor<8xf32>) -> tensor<4xf32>
    train.send %piece to 1 over "stage" : tensor<4xf32>
    train.turn
    %dx = train.receive from 1 over "stage" : tensor<4xf32>
    train.yield
  }
  train.return
}

// CHECK-LABEL: @last
// CHECK:     exec.micro_batches 2 ahead 1
// CHECK:       exec.turn
// CHECK-NOT:   exec.send
// CHECK:       exec.launch
// CHECK-NEXT:  %[[OUT:.*]] = exec.send
// CHECK-NEXT:  exec.launch
// CHECK-NEXT:  exec.wait %[[OUT]]
// CHECK-NEXT: }
// CHECK-NEXT: exec.allreduce
train.step @last stage 1 (%x: tensor<8xf32>) {
  %w = train.read @w : tensor<4xf32>
  %total = train.micro_batches 2 (%w) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%sum: tensor<4xf32>):
    %y = train.receive from 0 over "stage" : tensor<4xf32>
    train.turn
    %dy = train.exp %y : tensor<4xf32>
    train.send %dy to 0 over "stage" : tensor<4xf32>
    %next = train.add %sum, %y : tensor<4xf32>
    train.yield %next : tensor<4xf32>
  }
  %all = train.allreduce sum %total over "data" : tensor<4xf32>
  train.commit @w = %all : tensor<4xf32>
  train.return
}
