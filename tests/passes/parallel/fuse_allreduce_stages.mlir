// RUN: stepc-opt %s --fuse-allreduce=max-count=9 > %t
// RUN: FileCheck %s < %t
// RUN: stepc-compare %s %t --exact

// The last allreduce needs the first by way of the other stage. The first two share a bucket, for
// which the first send must wait, and so must the second.
// CHECK-LABEL: @asks
// CHECK:      train.coalesce_tensor %x, %{{[0-9]+}} at
// CHECK:      train.send {{.*}} : tensor<2xf32>
// CHECK-NEXT: train.send %y
// CHECK:      %[[ANSWER:.*]] = train.receive
// CHECK-NEXT: train.allreduce sum %[[ANSWER]]
train.mesh stage = 2, data = 2
train.state buffer @b : tensor<2xf32>
train.step @asks stage 0 (%x: tensor<2xf32>, %y: tensor<3xf32>) {
  %first = train.allreduce sum %x over "data" : tensor<2xf32>
  train.send %first to 1 over "stage" : tensor<2xf32>
  train.send %y to 1 over "stage" : tensor<3xf32>
  %later = train.neg %x : tensor<2xf32>
  %second = train.allreduce sum %later over "data" : tensor<2xf32>
  train.send %second to 1 over "stage" : tensor<2xf32>
  %answer = train.receive from 1 over "stage" : tensor<2xf32>
  %last = train.allreduce sum %answer over "data" : tensor<2xf32>
  train.commit @b = %last : tensor<2xf32>
  train.return
}
train.step @answers stage 1 (%x: tensor<2xf32>, %y: tensor<3xf32>) {
  %first = train.receive from 0 over "stage" : tensor<2xf32>
  %other = train.receive from 0 over "stage" : tensor<3xf32>
  %second = train.receive from 0 over "stage" : tensor<2xf32>
  %answer = train.sub %first, %second : tensor<2xf32>
  train.send %answer to 0 over "stage" : tensor<2xf32>
  train.return
}
