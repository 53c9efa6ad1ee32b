// RUN: stepc-opt %s --split-input-file --convert-to-exec > %t.copied
// RUN: stepc-opt %t.copied --split-input-file --elide-copies > %t.elided
// RUN: stepc-opt %t.elided --split-input-file --schedule-pipeline | FileCheck %s
// RUN: stepc-opt %t.elided --split-input-file --schedule-pipeline=schedule=f-then-b \
// RUN:   | FileCheck %s --check-prefix=ALL
// RUN: not stepc-opt %t.elided --split-input-file --schedule-pipeline=schedule=zigzag 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: the schedule is 1f1b or f-then-b, not 'zigzag'

// DEFINE: %{check} = --split-input-file --plan-memory --verify-schedule | stepc-compare %s - --exact
// RUN: stepc-opt %t.copied --schedule-pipeline %{check}
// RUN: stepc-opt %t.elided --schedule-pipeline %{check}
// RUN: stepc-opt %t.copied --schedule-pipeline=schedule=f-then-b %{check}
// RUN: stepc-opt %t.elided --schedule-pipeline=schedule=f-then-b --overlap-communication \
// RUN:   --elide-copies --group-launches %{check}

// A planned program is left alone.
// RUN: stepc-opt %t.elided --split-input-file --plan-memory > %t.planned
// RUN: stepc-opt %t.planned --split-input-file --schedule-pipeline | diff %t.planned -

// Three stages, one of whose values skips the middle.
train.mesh stage = 3

// CHECK-LABEL: @first stage 0
// CHECK:     exec.micro_batches 5 ahead 3
// CHECK:       exec.send
// CHECK-NOT:   exec.wait
// CHECK:       exec.send
// CHECK-NOT:   exec.wait
// CHECK:       exec.receive
// CHECK-NEXT:  exec.turn
// CHECK-COUNT-3: exec.wait
// ALL-LABEL: @first stage 0
// ALL: exec.micro_batches 5 ahead 5
train.step @first stage 0 (%x: tensor<20xf32>) {
  %zero = train.constant dense<0.0> : tensor<4xf32>
  %total = train.micro_batches 5 (%zero) : (tensor<4xf32>) -> tensor<4xf32> {
  ^bb0(%sum: tensor<4xf32>):
    %piece = train.micro_batch %x : (tensor<20xf32>) -> tensor<4xf32>
    %y = train.tanh %piece : tensor<4xf32>
    train.send %y to 1 over "stage" : tensor<4xf32>
    train.send %piece to 2 over "stage" : tensor<4xf32>
    train.turn
    %dy = train.receive from 1 over "stage" : tensor<4xf32>
    %dx = train.mul %dy, %y : tensor<4xf32>
    %next = train.add %sum, %dx : tensor<4xf32>
    train.yield %next : tensor<4xf32>
  }
  %all = train.allreduce sum %total over "stage" : tensor<4xf32>
  train.return %all : tensor<4xf32>
}

// CHECK-LABEL: @middle stage 1
// CHECK: exec.micro_batches 5 ahead 2
train.step @middle stage 1 (%x: tensor<20xf32>) {
  train.micro_batches 5 () : () -> () {
    %y = train.receive from 0 over "stage" : tensor<4xf32>
    %z = train.exp %y : tensor<4xf32>
    train.send %z to 2 over "stage" : tensor<4xf32>
    train.turn
    %dz = train.receive from 2 over "stage" : tensor<4xf32>
    %dy = train.mul %dz, %z : tensor<4xf32>
    train.send %dy to 0 over "stage" : tensor<4xf32>
    train.yield
  }
  %zero = train.constant dense<0.0> : tensor<4xf32>
  %all = train.allreduce sum %zero over "stage" : tensor<4xf32>
  train.return %all : tensor<4xf32>
}

// CHECK-LABEL: @last stage 2
// CHECK: exec.micro_batches 5 ahead 1
// ALL-LABEL: @last stage 2
// ALL: exec.micro_batches 5 ahead 5
train.step @last stage 2 (%x: tensor<20xf32>) {
  train.micro_batches 5 () : () -> () {
    %z = train.receive from 1 over "stage" : tensor<4xf32>
    %skipped = train.receive from 0 over "stage" : tensor<4xf32>
    train.turn
    %dz = train.mul %z, %skipped : tensor<4xf32>
    train.send %dz to 1 over "stage" : tensor<4xf32>
    train.yield
  }
  %zero = train.constant dense<0.0> : tensor<4xf32>
  %all = train.allreduce sum %zero over "stage" : tensor<4xf32>
  train.return %all : tensor<4xf32>
}

// -----

// Forward sends a carried value and changes it, and backward reads both its old and its new value.
// The counter is only raised after the turn. What is received becomes a carried value.
train.mesh stage = 2

// CHECK-LABEL: @carried stage 0
// CHECK:     exec.micro_batches 4 ahead 2
// CHECK:       exec.turn
// CHECK-COUNT-3: exec.launch
// CHECK-NOT:   exec.launch
// CHECK:     }
train.step @carried stage 0 (%x: tensor<16xf32>, %start: tensor<4xf32>) {
  %out:4 = train.micro_batches 4 (%start, %start, %start, %start)
      : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%mean: tensor<4xf32>, %counter: tensor<4xf32>, %sum: tensor<4xf32>, %latest: tensor<4xf32>):
    %piece = train.micro_batch %x : (tensor<16xf32>) -> tensor<4xf32>
    train.send %mean to 1 over "stage" : tensor<4xf32>
    %step = train.mul %piece, %counter : tensor<4xf32>
    %new_mean = train.add %mean, %step : tensor<4xf32>
    train.turn
    %dy = train.receive from 1 over "stage" : tensor<4xf32>
    %a = train.mul %dy, %counter : tensor<4xf32>
    %b = train.mul %a, %new_mean : tensor<4xf32>
    %next = train.add %sum, %b : tensor<4xf32>
    %raised = train.add %counter, %start : tensor<4xf32>
    train.yield %new_mean, %raised, %next, %dy
        : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
  }
  %most = train.add %out#0, %out#1 : tensor<4xf32>
  %rest = train.add %out#2, %out#3 : tensor<4xf32>
  %total = train.add %most, %rest : tensor<4xf32>
  train.send %total to 1 over "stage" : tensor<4xf32>
  train.return %total : tensor<4xf32>
}

train.step @echo stage 1 (%x: tensor<16xf32>, %start: tensor<4xf32>) {
  train.micro_batches 4 () : () -> () {
    %y = train.receive from 0 over "stage" : tensor<4xf32>
    train.turn
    train.send %y to 0 over "stage" : tensor<4xf32>
    train.yield
  }
  %total = train.receive from 0 over "stage" : tensor<4xf32>
  train.return %total : tensor<4xf32>
}

// -----

// CHECK-LABEL: @no_turn
// CHECK: exec.micro_batches 2 {
train.step @no_turn(%x: tensor<8xf32>) {
  %out = train.micro_batches 2 () : () -> tensor<8xf32> {
    %piece = train.micro_batch %x : (tensor<8xf32>) -> tensor<4xf32>
    train.yield %piece : tensor<4xf32>
  }
  train.return %out : tensor<8xf32>
}
