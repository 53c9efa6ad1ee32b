// Each variant is this file with one word replaced.

// RUN: stepc-compare %s %s --exact

// RUN: sed 's/40.0,/40.001,/' %s > %t.close
// RUN: stepc-compare %s - < %t.close
// RUN: not stepc-compare %s %t.close --exact
// RUN: not stepc-compare %s %t.close --tolerance 1e-6

// RUN: sed 's/3.0, 40.0,/3.25, 40.5,/' %s | not stepc-compare %s - 2>&1 | FileCheck %s --check-prefix FAR
// FAR: error: rank 0, result 0: at [1, 1] expected 40, got 40.5 (2 of 6 elements differ)

// RUN: sed 's/<0.0>/<-0.0>/' %s > %t.signed
// RUN: stepc-compare %s %t.signed
// RUN: not stepc-compare %s %t.signed --exact 2>&1 | FileCheck %s --check-prefix SIGN
// SIGN: error: rank 0, state zero: at [] expected 0, got -0

// RUN: sed 's/40.0,/0x7FC00000,/' %s > %t.nan
// RUN: not stepc-compare %t.nan %t.nan --tolerance 1e9 2>&1 | FileCheck %s --check-prefix NAN
// NAN: error: rank 0, result 0: at [1, 1] expected nan, got nan

// RUN: sed 's/"data"/"model"/' %s | not stepc-compare %s - --tolerance 9 2>&1 | FileCheck %s --check-prefix RANK
// RANK: error: rank 1, result 1: at [] expected 1, got 0

// RUN: sed 's/dense<0>/dense<9223231299366420489>/' %s | not stepc-compare %s - 2>&1 | FileCheck %s --check-prefix FAULT
// FAULT: error: rank 0, fault: expected none, got token 9

// RUN: sed 's/4xf64/8xf64/g' %s | not stepc-compare %s - 2>&1 | FileCheck %s --check-prefix GROWN
// GROWN: error: input x is 'tensor<8xf64>', but was given 'tensor<4xf64>'

// RUN: sed 's/data = 2/data = 3/' %s | not stepc-compare %s - 2>&1 | FileCheck %s --check-prefix RANKS
// RANKS: error: the step has 3 ranks, but was given data for 2

train.mesh data = 2, model = 1
train.state buffer @zero : tensor<f32>
train.step @step(%x: tensor<4xf64>) {
  %matrix = train.constant dense<[[1.0, 0x7F800000, 2.0], [3.0, 40.0, 5.0]]> : tensor<2x3xf32>
  %rank = train.axis_index "data" : tensor<i64>
  %zero = train.constant dense<0.0> : tensor<f32>
  train.commit @zero = %zero : tensor<f32>
  %code = train.constant dense<0> : tensor<i64>
  train.report_fault %code [#train.check<"token {}" at loc(unknown)>] : tensor<i64>
  train.return %matrix, %rank, %x : tensor<2x3xf32>, tensor<i64>, tensor<4xf64>
}
