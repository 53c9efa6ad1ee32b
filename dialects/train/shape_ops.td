// Ops that arrange elements without computing on them.

include "dialects/train/interfaces.td"

class Train_ViewOp<string mnemonic, string text>
    : Train_PureOp<mnemonic, [Viewing, Differentiable]> {
  let summary = text;
  let arguments = (ins Train_Tensor:$input);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input" # signature;
  let hasFolder = 1;
}

def Train_ReshapeOp : Train_ViewOp<"reshape", "The same elements in another shape">;
def Train_BroadcastOp : Train_ViewOp<"broadcast", "Repeats along new or unit axes, as in NumPy">;

def Train_TransposeOp
    : Train_ViewOp<"transpose", "Axis `i` of the result is axis `permutation[i]` of the input"> {
  let arguments = (ins Train_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$input $permutation" # signature;
}

def Train_SliceOp : Train_ViewOp<"slice", "Evenly spaced positions along one axis"> {
  let description = [{
    The result's type gives their number.

    ```mlir
    %odd = train.slice %x axis 1 start 1 step 2 : (tensor<4x8xf32>) -> tensor<4x4xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$axis, Train_IntAttr:$start,
                       DefaultValuedAttr<Train_IntAttr, "1">:$step);
  let assemblyFormat = "$input `axis` $axis `start` $start (`step` $step^)?" # signature;
}

def Train_PadOp : Train_PureOp<"pad", [Differentiable, Decomposable]> {
  let summary = "The inverse of a slice: the input at those positions, and a scalar at the others";
  let arguments = (ins Train_Tensor:$input, Train_Tensor:$padding, Train_IntAttr:$axis,
                       Train_IntAttr:$start, DefaultValuedAttr<Train_IntAttr, "1">:$step);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input `with` $padding `axis` $axis `start` $start (`step` $step^)?" # signature;
}

def Train_ConcatOp : Train_PureOp<"concat", [Differentiable]> {
  let summary = "Joins tensors along an axis";
  let arguments = (ins Variadic<Train_Tensor>:$inputs, Train_IntAttr:$axis);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$inputs `axis` $axis" # signature;
  let hasFolder = 1;
}

def Train_SplitOp : Train_PureOp<"split", [Differentiable, Decomposable]> {
  let summary = "The inverse of a concatenation";
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$axis);
  let results = (outs Variadic<Train_Tensor>:$parts);
  let assemblyFormat = "$input `axis` $axis" # signature;
}

def Train_ReverseOp : Train_PureOp<"reverse", [Differentiable, Decomposable]> {
  let summary = "Reverses the order along an axis";
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$axis);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input `axis` $axis" # signature;
}

def Train_IotaOp : Train_PureOp<"iota", []> {
  let summary = "Each element is its own row-major position";
  let results = (outs Train_TensorOf<I64, "a tensor of i64">:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def Train_StopGradientOp : Train_PureOp<"stop_gradient", [Differentiable, Decomposable],
                                        [AllTypesMatch<["input", "result"]>]> {
  let summary = "The input, with no gradient";
  let arguments = (ins Train_Tensor:$input);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 0;
}
