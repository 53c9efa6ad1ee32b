// classifier.json is what Paddle 3.3.1 saved, with a line for each op, of this:
//
//   self.total = self.total + x.sum(0)
//   h = self.dropout(F.softplus(self.hidden(x)))
//   return F.cross_entropy(self.head(h * h.detach()), labels)

// RUN: stepc-opt %S/classifier.json -o %t.imported
// RUN: FileCheck %s < %t.imported

// CHECK: train.state parameter @linear_1.w_0 : tensor<6x3xf32>
// CHECK: train.state buffer @total : tensor<4xf32>
// CHECK: train.state setting @seed : tensor<i64> = dense<0>
// CHECK: train.step @train(%x: tensor<2x4xf32>, %labels: tensor<2xi64>)
// CHECK: %[[OLD:.*]] = train.read @total
// CHECK: %[[TOTAL:.*]] = train.add %[[OLD]]
// CHECK: train.matmul %x
// CHECK: train.log1p %{{.*}} {part_of = "softplus"}
// CHECK: %[[H:.*]] = train.dropout %{{.*}} probability 0.25
// CHECK: %[[FIXED:.*]] = train.stop_gradient %[[H]]
// CHECK: train.mul %[[H]], %[[FIXED]]
// CHECK: train.cross_entropy %{{.*}}, %labels ignore_index -100
// CHECK: train.commit @total = %[[TOTAL]]
// CHECK: train.commit @seed
// CHECK: train.minimize %[[LOSS:.*]] with adamw {}
// CHECK: train.return %[[LOSS]] : tensor<f32>

// Every pass takes it, and the optimising ones keep its result.
// RUN: stepc-opt %S/classifier.json --expand-minimize --autodiff -o %t.before
// RUN: stepc-opt %S/classifier.json --stepc-pipeline= -o %t.after
// RUN: stepc-compare %t.before %t.after

// Without a fetch, as paddle.static.save leaves it, the loss is the number that it ends in.
// RUN: sed 's/^{"#":"1.fetch".*/]}]}]}}/; /"1.mean"/s/,$//' %S/classifier.json | stepc-opt | FileCheck %s

// RUN: sed 's/"version":4/"version":1/' %S/classifier.json | stepc-opt | FileCheck %s

// RUN: sed '/linear_0.b_0/s/"OA":.1,0,1./"OA":[1,1,1]/' %S/classifier.json \
// RUN:   | stepc-opt | FileCheck %s --check-prefix=FROZEN
// FROZEN: train.state buffer @linear_0.b_0

// RUN: sed '/"1.matmul".*"%":11/s/false}]},"N":"stop_gradient"/true}]},"N":"stop_gradient"/' \
// RUN:   %S/classifier.json | stepc-opt --expand-minimize | FileCheck %s --check-prefix=STOPPED
// STOPPED-NOT: @linear_0.w_0.exp_avg
// STOPPED: train.step

// RUN: sed 's/false},"N":"is_test"/true},"N":"is_test"/' %S/classifier.json \
// RUN:   | stepc-opt 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: op 14{{.*}} warning: dropout drops nothing, since the program was saved for inference
// IDLE-NOT: train.dropout
