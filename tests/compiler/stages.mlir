// One artifact holds every stage, and the report counts only what a rank holds.
// RUN: stepc-opt %s --convert-to-exec | stepc compile - -o %t.stepc
// RUN: stepc report %t.stepc | FileCheck %s
// CHECK:      Each step, on 4 rank(s)
// CHECK-NEXT: 2 stages and 3 micro-batch(es) under 1f1b, ideally idle for 25.0%
// CHECK:      stage launches messages est. work slots parameter optimizer arena peak
// CHECK-NEXT: 0 {{[0-9]+}} 6 {{.*}} ms 2 0 B 0 B
// CHECK-NEXT: 1 {{[0-9]+}} 6 {{.*}} ms 1 1.0 KiB 512 B
// CHECK:      The rest is about stage 1
// CHECK:      1.0 KiB reduce_scatter of f32 sum over data, 1 tensor(s)
// CHECK-NEXT: 1.0 KiB all_gather of f32 over data, 1 tensor(s)

// RUN: stepc report %t.stepc --json | FileCheck %s --check-prefix=JSON
// JSON: "message_bytes": 3072,
// JSON: "schedule": {
// JSON-NEXT: "ideal_idle_share": 0.25,
// JSON-NEXT: "micro_batches": 3,
// JSON-NEXT: "name": "1f1b"

train.mesh stage = 2, data = 2
train.state parameter @w : tensor<256xf32>
train.state optimizer @m : tensor<256xf32> sharded

train.step @last stage 1 (%x: tensor<768xf32>) {
  %zero = train.constant dense<0.0> : tensor<256xf32>
  %total = train.micro_batches 3 (%zero) : (tensor<256xf32>) -> tensor<256xf32> {
  ^bb0(%sum: tensor<256xf32>):
    %y = train.receive from 0 over "stage" : tensor<256xf32>
    train.turn
    train.send %y to 0 over "stage" : tensor<256xf32>
    %next = train.add %sum, %y : tensor<256xf32>
    train.yield %next : tensor<256xf32>
  }
  %g = train.reduce_scatter sum %total over "data" : (tensor<256xf32>) -> tensor<128xf32>
  %w = train.all_gather %g over "data" : (tensor<128xf32>) -> tensor<256xf32>
  train.commit @m = %g : tensor<128xf32>
  train.commit @w = %w : tensor<256xf32>
  train.return
}

train.step @first stage 0 (%x: tensor<768xf32>) {
  train.micro_batches 3 () : () -> () {
    %piece = train.micro_batch %x : (tensor<768xf32>) -> tensor<256xf32>
    train.send %piece to 1 over "stage" : tensor<256xf32>
    train.turn
    %dy = train.receive from 1 over "stage" : tensor<256xf32>
    train.yield
  }
  train.return
}
