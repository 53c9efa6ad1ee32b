// Ops that involve the other ranks.

include "dialects/train/interfaces.td"

def Train_AllreduceOp : Train_Op<"allreduce", [
    AllTypesMatch<["input", "result"]>, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Combines a tensor elementwise across the ranks of a mesh axis";
  let description = [{
    It has effects, so that generic passes neither drop nor reorder it.

    ```mlir
    %total = train.allreduce sum %x over "data" : tensor<8xf32>
    ```
  }];
  let arguments = (ins Train_Reduction:$reduction, Train_NumberTensor:$input, StrAttr:$axis);
  let results = (outs Train_NumberTensor:$result);
  let assemblyFormat = "$reduction $input `over` $axis attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Train_AxisIndexOp : Train_PureOp<"axis_index", []> {
  let summary = "This rank's position along a mesh axis";
  let arguments = (ins StrAttr:$axis);
  let results = (outs Train_I64Scalar:$result);
  let assemblyFormat = "$axis attr-dict `:` type($result)";
}

def Train_CoalesceTensorOp : Train_PureOp<"coalesce_tensor", []> {
  let summary = "Copies tensors into one flat bucket";
  let description = [{
    Each input's elements start at its offset. The offsets rise, and the gaps hold zeros.

    ```mlir
    %bucket = train.coalesce_tensor %dw, %db at [0, 64]
        : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<72xf32>
    ```
  }];
  let arguments = (ins Variadic<Train_NumberTensor>:$inputs, DenseI64ArrayAttr:$offsets);
  let results = (outs Train_NumberTensor:$bucket);
  let assemblyFormat = "$inputs `at` $offsets" # signature;
}
