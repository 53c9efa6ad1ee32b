// RUN: stepc-opt %s -autodiff -mlir-print-debuginfo -mlir-print-local-scope | FileCheck %s

// CHECK: train.cos %x : tensor<f32> loc("model.py":7:1)
train.step @train(%x: tensor<f32>) {
  %loss = train.sin %x : tensor<f32> loc("model.py":7:1)
  %dx = train.grad %loss wrt %x : tensor<f32>, tensor<f32> loc("train.py":2:1)
  train.return %dx : tensor<f32>
}
