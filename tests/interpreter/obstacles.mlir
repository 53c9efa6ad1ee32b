// RUN: split-file %s %t
// RUN: not stepc-interpret %t/minimize 2>&1 | FileCheck %s --check-prefix MINIMIZE
// RUN: not stepc-interpret %t/narrow 2>&1 | FileCheck %s --check-prefix NARROW
// RUN: not stepc-interpret %t/slow 2>&1 | FileCheck %s --check-prefix SLOW
// RUN: not stepc-interpret %t/collective 2>&1 | FileCheck %s --check-prefix COLLECTIVE
// RUN: not stepc-interpret %t/large 2>&1 | FileCheck %s --check-prefix LARGE
// RUN: not stepc-interpret %t/none 2>&1 | FileCheck %s --check-prefix NONE
// RUN: not stepc-interpret %t/two 2>&1 | FileCheck %s --check-prefix TWO
// RUN: not stepc-interpret %t/gap 2>&1 | FileCheck %s --check-prefix GAP
// RUN: not stepc-interpret %t/inputs 2>&1 | FileCheck %s --check-prefix INPUTS

//--- minimize
// MINIMIZE: 'train.minimize' op cannot be interpreted: it has no meaning before `expand-minimize`
train.step @step(%x: tensor<f32>) {
  train.minimize %x with sgd {lr = 0.1} : tensor<f32>
  train.return
}

//--- narrow
// NARROW: 'train.grad' op cannot be interpreted: finite differences need f64
train.step @step(%x: tensor<f64>) {
  %narrow = train.cast %x : (tensor<f64>) -> tensor<f32>
  %loss = train.cast %narrow : (tensor<f32>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<f64>
  train.return
}

//--- slow
// SLOW: finite differences would take too long
train.step @step(%x: tensor<100000xf64>) {
  %loss = train.reduce_sum %x [0] : (tensor<100000xf64>) -> tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<100000xf64>
  train.return
}

//--- collective
// COLLECTIVE: finite differences cannot pass through train.allreduce
train.step @step(%x: tensor<f64>) {
  %loss = train.allreduce sum %x over "data" : tensor<f64>
  %dx = train.grad %loss wrt %x : tensor<f64>, tensor<f64>
  train.return
}

//--- large
// LARGE: 'train.step' op cannot be interpreted: it needs too much memory
train.step @step(%x: tensor<100000x100000xf32>) {
  train.return
}

//--- none
// NONE: the module has no step to interpret
train.mesh data = 2

//--- two
// TWO: error: only one step can be interpreted
// TWO: note: the other is here
train.step @first() {
  train.return
}
train.step @second() {
  train.return
}

//--- gap
// GAP: the module has no step to interpret for stage 1
train.mesh stage = 2
train.step @first stage 0 () {
  train.return
}

//--- inputs
// INPUTS: two stages take different inputs
train.mesh stage = 2
train.step @first stage 0 (%x: tensor<f32>) {
  train.return
}
train.step @second stage 1 (%x: tensor<f64>) {
  train.return
}
