// RUN: stepc compile %s --ranks 2 -o %t.stepc
// RUN: stepc report %t.stepc | FileCheck %s
// CHECK: Each step, on 2 rank(s)
// CHECK: of which matrix products 1
// CHECK: collectives 1
// CHECK: of which into buckets 16 B
// CHECK: parameter 1.0 KiB
// CHECK: f32 sum over data, 2 tensor(s)
// CHECK: Prediction, not a measurement: 2 ranks on the link 'local'
// CHECK: Remarks
// CHECK-NEXT: 16 bytes are copied into their bucket
// CHECK: Passes
// CHECK: fuse-allreduce {{[0-9]+}} {{.*}}+1 coalesce_tensor
// CHECK: plan-memory {{[0-9]+}} reorders or edits ops

// RUN: stepc compile %root/examples/spirals.mlir --amp bf16 --accumulate 2 -o %t.low
// RUN: stepc report %t.low -o %t.txt && FileCheck %s --check-prefix CASTS < %t.txt
// CASTS:      casts before fusion 4
// CASTS:      Casts of forward activations
// CASTS-NEXT: f32 to bf16 2
// CASTS-NEXT: bf16 to f32 2

// RUN: stepc report %t.stepc --json --link efa-p5 --ranks 64 | FileCheck %s --check-prefix JSON
// JSON: "bucket_copy_bytes": 16,
// JSON: "prediction": {
// JSON: "link": "efa-p5",
// JSON-NEXT: "profile":
// JSON-NEXT: "ranks": 64,

// DEFINE: %{refuses} = sh -c '"$@" 2>&1; test $? = 1' - stepc report
// RUN: %{refuses} %s | FileCheck %s --check-prefix SOURCE
// SOURCE: error: {{.*}}report.mlir: {{.*}}not a
// RUN: head -c 200 %t.stepc > %t.cut && %{refuses} %t.cut | FileCheck %s --check-prefix CUT
// CUT: error: {{.*}}.cut: {{.*}}truncated
// RUN: %{refuses} %t.stepc --html -o %t.stepc | FileCheck %s --check-prefix OVERWRITE
// OVERWRITE: error: the report would overwrite its artifact
// RUN: %{refuses} %t.stepc --link modem | FileCheck %s --check-prefix LINK
// LINK: error: the link 'modem' is neither
// RUN: stepc compile %root/examples/spirals.mlir -o %t.alone
// RUN: %{refuses} %t.alone --ranks 8 | FileCheck %s --check-prefix ALONE
// ALONE: error: the step has no collectives to predict

// Other ranks are predicted on the link that the step was compiled for.
// RUN: stepc compile %s --ranks 2 --link ethernet-10g -o %t.ethernet
// RUN: stepc report %t.ethernet --ranks 8 | FileCheck %s --check-prefix KEPT
// KEPT: 8 ranks on the link 'ethernet-10g'

!matrix = tensor<16x16xf32>
train.state parameter @w : !matrix
train.step @train(%x: !matrix, %given: tensor<4xf32>) {
  %product = train.matmul %x, %x : (!matrix, !matrix) -> !matrix
  %w = train.allreduce sum %product over "data" : !matrix
  train.commit @w = %w : !matrix
  %sum = train.allreduce sum %given over "data" : tensor<4xf32>
  train.return %sum : tensor<4xf32>
}
