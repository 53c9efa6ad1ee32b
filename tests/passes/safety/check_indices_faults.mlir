// RUN: stepc-opt %s --check-indices > %t

// RUN: stepc-interpret %t --input tokens=0,4 --input labels=2,-100 \
// RUN:   | FileCheck %s --check-prefix FINE
// FINE: result 0
// FINE-NOT: fault

// The earlier check wins.
// RUN: stepc-interpret %t --input tokens=0,5 --input labels=3,0 \
// RUN:   | FileCheck %s --check-prefix TOKEN
// TOKEN: fault: token 5 is out of range: embedding takes 0 to 4

// RUN: stepc-interpret %t --input tokens=0 --input labels=-100,-1 \
// RUN:   | FileCheck %s --check-prefix LABEL
// LABEL: fault: label -1 is out of range: cross_entropy takes 0 to 2, or -100 to ignore it

// An index too large for the code neither wraps around nor names another check.
// RUN: stepc-interpret %t --input tokens=-9223372036854775808 --input labels=0 \
// RUN:   | FileCheck %s --check-prefix HUGE
// RUN: stepc-interpret %t --input tokens=9223372036854775807 --input labels=0 \
// RUN:   | FileCheck %s --check-prefix HUGE
// HUGE: fault: token {{-?}}140737488355327 is out of range

// Positions that go one past the end are not known to fit.
// RUN: sed 's/10xf32/9xf32/g' %s | stepc-opt --check-indices \
// RUN:   | stepc-interpret --input tokens=0 --input labels=0 \
// RUN:   | FileCheck %s --check-prefix POSITION
// POSITION: fault: index 9 is out of range: gather takes 0 to 8

!table = tensor<5x3xf32>
!logits = tensor<2x3xf32>
train.step @faults(%table: !table, %tokens: tensor<2xi64>, %labels: tensor<2xi32>,
                   %row: tensor<10xf32>) {
  %logits = train.embedding %table[%tokens] : (!table, tensor<2xi64>) -> !logits
  %losses = train.cross_entropy %logits, %labels ignore_index -100
      : (!logits, tensor<2xi32>) -> tensor<2xf32>
  %iota = train.iota : tensor<10xi64>
  %last = train.slice %iota axis 0 start 8 : (tensor<10xi64>) -> tensor<2xi64>
  %picked = train.gather %row[%last] axis 0 : (tensor<10xf32>, tensor<2xi64>) -> tensor<2xf32>
  train.return %losses, %picked : tensor<2xf32>, tensor<2xf32>
}
