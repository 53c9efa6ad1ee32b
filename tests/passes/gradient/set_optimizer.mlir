// RUN: stepc-opt %s --set-optimizer='settings=eps=0.5,eps=0.25' | FileCheck %s --check-prefix=SAME
// RUN: stepc-opt %s --set-optimizer='optimizer=sgd settings=momentum=0.5' \
// RUN:   | FileCheck %s --check-prefix=OTHER

// Naming what the op already has changes nothing.
// RUN: stepc-opt %s --expand-minimize -o %t.before
// RUN: stepc-opt %s --stepc-pipeline='optimizer=adamw optimizer-settings=lr=0.125' -o %t.after
// RUN: stepc-compare %t.before %t.after

// RUN: not stepc-opt %s --set-optimizer=settings=lr 2>&1 | FileCheck %s --check-prefix=FORM
// RUN: not stepc-opt %s --set-optimizer=settings=momentum=1 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not stepc-opt %s --set-optimizer=optimizer=lion 2>&1 | FileCheck %s --check-prefix=KIND
// RUN: not stepc-opt %t.before --set-optimizer=optimizer=sgd 2>&1 | FileCheck %s --check-prefix=OWN

// SAME: with adamw {eps = 2.500000e-01 : f64, lr = 1.250000e-01 : f64}
// OTHER: with sgd {momentum = 5.000000e-01 : f64}
// FORM: expected a setting such as lr=0.01, not 'lr'
// NAME: adamw has no setting "momentum"
// KIND: expected adamw or sgd, not 'lion'
// OWN: the program has no train.minimize

train.state parameter @w : tensor<4xf64>

train.step @fit(%x: tensor<4xf64>) {
  %w = train.read @w : tensor<4xf64>
  %y = train.mul %x, %w : tensor<4xf64>
  %loss = train.reduce_sum %y [0] : (tensor<4xf64>) -> tensor<f64>
  train.minimize %loss with adamw {lr = 0.125} : tensor<f64>
  train.return %loss : tensor<f64>
}
