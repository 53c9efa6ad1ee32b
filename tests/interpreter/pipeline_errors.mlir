// What goes wrong between ranks.

// RUN: not stepc-interpret %s 2>&1 | FileCheck %s --implicit-check-not error: --implicit-check-not "step 1"

train.mesh stage = 2
train.step @waits_first stage 0 () {
  // CHECK: :[[@LINE+1]]:8: error: 'train.receive' op is in a deadlock: rank 0 waits for it
  %x = train.receive from 1 over "stage" : tensor<f32>
  train.send %x to 1 over "stage" : tensor<f32>
  train.return
}
train.step @waits_too stage 1 () {
  // CHECK: :[[@LINE+1]]:8: note: rank 1 waits for this
  %x = train.receive from 0 over "stage" : tensor<f32>
  train.send %x to 0 over "stage" : tensor<f32>
  train.return
}

// -----

train.mesh stage = 2
train.step @unheard stage 0 (%x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:3: error: 'train.send' op is never received by rank 1
  train.send %x to 1 over "stage" : tensor<f32>
  train.return
}
train.step @deaf stage 1 (%x: tensor<f32>) {
  train.return
}

// -----

train.mesh stage = 2
train.step @sends_one stage 0 (%x: tensor<f32>) {
  train.send %x to 1 over "stage" : tensor<f32>
  train.return
}
train.step @expects_two stage 1 (%x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:8: error: 'train.receive' op does not fit what it meets on another rank
  %y = train.receive from 0 over "stage" : tensor<2xf32>
  train.return
}

// -----

train.mesh stage = 2
train.step @sums stage 0 (%x: tensor<f32>) {
  %y = train.allreduce sum %x over "stage" : tensor<f32>
  train.return
}
train.step @takes_the_largest stage 1 (%x: tensor<f32>) {
  // CHECK: :[[@LINE+1]]:8: error: 'train.allreduce' op does not fit what it meets on another rank
  %y = train.allreduce max %x over "stage" : tensor<f32>
  train.return
}

// -----

train.mesh stage = 2
train.state parameter @tied : tensor<f32>
train.step @reads stage 0 (%x: tensor<f32>) {
  %w = train.read @tied : tensor<f32>
  train.return
}
// CHECK: :[[@LINE+1]]:1: error: stage 1 differs from an earlier stage in state tied
train.step @updates_alone stage 1 (%x: tensor<f32>) {
  train.commit @tied = %x : tensor<f32>
  train.return
}

// -----

train.mesh stage = 2
// CHECK: :[[@LINE+1]]:1: error: stage 1 differs from an earlier stage in result 0
train.step @own_result() {
  %stage = train.axis_index "stage" : tensor<i64>
  train.return %stage : tensor<i64>
}

// -----

// In `exec`, a send needs its receive to have started.
train.mesh stage = 2
exec.program @sends_first stage 0 (%x: !exec.view<f32>) {
  %y = exec.alloc : <f32>
  // CHECK: :[[@LINE+1]]:11: error: 'exec.send' op is in a deadlock: rank 0 waits for it
  %sent = exec.send %x to 1 over "stage" : <f32>
  exec.wait %sent
  %received = exec.receive %y from 1 over "stage" : <f32>
  exec.wait %received
}
exec.program @sends_too stage 1 (%x: !exec.view<f32>) {
  %y = exec.alloc : <f32>
  %sent = exec.send %x to 0 over "stage" : <f32>
  exec.wait %sent
  %received = exec.receive %y from 0 over "stage" : <f32>
  exec.wait %received
}

// -----

train.mesh data = 2
exec.program @overwrites(%x: !exec.view<2xf32>) {
  %whole = exec.alloc : <2xf32>
  %piece = exec.alloc : <1xf32>
  exec.copy %x into %whole : <2xf32>
  %done = exec.reduce_scatter sum %whole into %piece over "data" : <2xf32> -> <1xf32>
  // CHECK: :[[@LINE+1]]:3: error: 'exec.copy' op writes memory that a transfer in flight reads
  exec.copy %x into %whole : <2xf32>
  exec.wait %done
}

// -----

exec.program @one_slot_for_two arena 256 (%x: !exec.view<2xf32>) {
  %y = exec.result 0 : <2xf32>
  exec.micro_batches 2 ahead 2 {
    %in = exec.micro_batch %x : <2xf32> -> <1xf32>
    %out = exec.micro_batch %y : <2xf32> -> <1xf32>
    %residual = exec.alloc at 0 : <1xf32>
    exec.copy %in into %residual : <1xf32>
    exec.turn
    // CHECK: :[[@LINE+1]]:5: error: 'exec.copy' op needs memory that holds the data of another buffer
    exec.copy %residual into %out : <1xf32>
  }
}
