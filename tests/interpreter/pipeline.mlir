// RUN: stepc-interpret %s --input 'x=1,2,3;10,20,30' | FileCheck %s

// Two pipelines of two stages. Each state comes from the stage that holds it.
// CHECK-LABEL: @first
// CHECK-NEXT: rank 0 result 0 = [2, 8, 18]
// CHECK-NEXT: rank 0 state both = [5]
// CHECK-NEXT: rank 0 state last = [22, 44, 66]
// CHECK-NEXT: rank 0 state nobody = [7]
// CHECK-NEXT: rank 1 result 0 = [200, 800, 1800]
// CHECK-NOT: rank 2
train.mesh stage = 2, data = 2
train.state buffer @both : tensor<f32> = dense<5.0>
train.state buffer @last : tensor<3xf32>
train.state buffer @nobody : tensor<f32> = dense<7.0>
train.step @first stage 0 (%x: tensor<3xf32>) {
  %both = train.read @both : tensor<f32>
  %y = train.micro_batches 3 () : () -> tensor<3xf32> {
    %piece = train.micro_batch %x : (tensor<3xf32>) -> tensor<1xf32>
    train.send %piece to 1 over "stage" : tensor<1xf32>
    train.turn
    %twice = train.receive from 1 over "stage" : tensor<1xf32>
    %product = train.mul %piece, %twice : tensor<1xf32>
    train.yield %product : tensor<1xf32>
  }
  train.send %y to 1 over "stage" : tensor<3xf32>
  train.return %y : tensor<3xf32>
}
train.step @second stage 1 (%x: tensor<3xf32>) {
  %both = train.read @both : tensor<f32>
  %all = train.micro_batches 3 () : () -> tensor<3xf32> {
    %piece = train.receive from 0 over "stage" : tensor<1xf32>
    train.turn
    %twice = train.add %piece, %piece : tensor<1xf32>
    train.send %twice to 0 over "stage" : tensor<1xf32>
    train.yield %twice : tensor<1xf32>
  }
  %sum = train.allreduce sum %all over "data" : tensor<3xf32>
  train.commit @last = %sum : tensor<3xf32>
  %y = train.receive from 0 over "stage" : tensor<3xf32>
  train.return %y : tensor<3xf32>
}

// -----

// Stage 0 is two micro-batches ahead, and each keeps its own slot until its backward half.
// CHECK-LABEL: @ahead
// CHECK-NEXT: rank 0 state echoed = [1, 2, 3]
// CHECK-NEXT: rank 0 state kept = [1, 2, 3]
// CHECK-NEXT: rank 1 state echoed = [10, 20, 30]
train.mesh stage = 2, data = 2
train.state buffer @echoed : tensor<3xf32>
train.state buffer @kept : tensor<3xf32>
exec.program @ahead stage 0 arena 512 (%x: !exec.view<3xf32>) {
  %echoed = exec.state @echoed : <3xf32>
  %kept = exec.state @kept : <3xf32>
  exec.micro_batches 3 ahead 2 {
    %piece = exec.micro_batch %x : <3xf32> -> <1xf32>
    %echo = exec.micro_batch %echoed : <3xf32> -> <1xf32>
    %out = exec.micro_batch %kept : <3xf32> -> <1xf32>
    %residual = exec.alloc at 0 stride 256 : <1xf32>
    exec.copy %piece into %residual : <1xf32>
    %sent = exec.send %residual to 1 over "stage" : <1xf32>
    %received = exec.receive %echo from 1 over "stage" : <1xf32>
    exec.turn
    exec.copy %residual into %out : <1xf32>
    exec.wait %sent
    exec.wait %received
  }
}
exec.program @echo stage 1 (%x: !exec.view<3xf32>) {
  exec.micro_batches 3 ahead 1 {
    %buffer = exec.alloc : <1xf32>
    %received = exec.receive %buffer from 0 over "stage" : <1xf32>
    exec.wait %received
    exec.turn
    %sent = exec.send %buffer to 0 over "stage" : <1xf32>
    exec.wait %sent
  }
}
