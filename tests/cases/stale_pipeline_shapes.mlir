// A pipeline trains on micro-batches of 2, then of 1, then of 2 again, with one cache. The loss is
// the mean of b·a·x, so each step takes 0.1 · mean(x) times the other weight off a and off b.

// DEFINE: %{compile} = stepc compile - -o %t.stepc --stages 2 --accumulate 2
// DEFINE: %{train} = mpiexec -n 2 stepc-run %t.stepc --data %t.data --save %t.state --quiet
// DEFINE: %{check} = python %S/tensors.py print %t.state | FileCheck %s --check-prefix

// RUN: cat %s | %{compile}
// RUN: python %S/tensors.py write %t.data x=F32:1,2,3,6
// RUN: %{train}
// RUN: %{check} FIRST
// FIRST: a = [0.4]
// FIRST: b = [1.7]

// RUN: sed 's/^!x = tensor<2x/!x = tensor<1x/' %s | %{compile}
// RUN: python %S/tensors.py write %t.data x=F32:2,6
// RUN: %{train} --state %t.state
// RUN: %{check} SECOND
// SECOND: a = [-0.28]
// SECOND: b = [1.54]

// RUN: cat %s | %{compile}
// RUN: python %S/tensors.py write %t.data x=F32:1,1,1,5
// RUN: %{train} --state %t.state
// RUN: %{check} THIRD
// THIRD: a = [-0.588]
// THIRD: b = [1.596]

!x = tensor<2xf32>

train.state parameter @a : tensor<1xf32> = dense<1.0>
train.state parameter @b : tensor<1xf32> = dense<2.0>

train.step @train(%x: !x) {
  %a = train.read @a : tensor<1xf32>
  %b = train.read @b : tensor<1xf32>
  %ax = train.mul %x, %a : (!x, tensor<1xf32>) -> !x
  %passed = train.next_stage %ax : !x
  %bax = train.mul %passed, %b : (!x, tensor<1xf32>) -> !x
  %loss = train.reduce_mean %bax [0] : (!x) -> tensor<f32>
  train.minimize %loss with sgd {lr = 0.1} : tensor<f32>
  train.return %loss : tensor<f32>
}
