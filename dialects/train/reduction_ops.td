// Ops that combine the elements along axes.

include "dialects/train/interfaces.td"

class Train_ReduceOp<string mnemonic, string text, Type type, OpInterface interface>
    : Train_PureOp<mnemonic, [Differentiable, interface]> {
  let summary = text;
  let description = [{ The result's type either drops the axes or keeps them with size 1. }];
  let arguments = (ins type:$input, DenseI64ArrayAttr:$axes);
  let results = (outs type:$result);
  let assemblyFormat = "$input $axes" # signature;
}

def Train_ReduceSumOp : Train_ReduceOp<"reduce_sum", "Sum along axes", Train_NumberTensor, Reducing>;
def Train_ReduceProdOp
    : Train_ReduceOp<"reduce_prod", "Product along axes", Train_NumberTensor, Reducing>;
def Train_ReduceMaxOp : Train_ReduceOp<"reduce_max",
    "Maximum along axes, or NaN if any element is; ties share the gradient", Train_Tensor, Reducing>;
def Train_ReduceMinOp : Train_ReduceOp<"reduce_min",
    "Minimum along axes, or NaN if any element is; ties share the gradient", Train_Tensor, Reducing>;
def Train_ReduceMeanOp
    : Train_ReduceOp<"reduce_mean", "Mean along axes", Train_FloatTensor, Decomposable>;

def Train_CumsumOp : Train_PureOp<"cumsum", [Differentiable, Decomposable],
                                  [AllTypesMatch<["input", "result"]>]> {
  let summary = "Running sum along an axis, each element included";
  let arguments = (ins Train_NumberTensor:$input, Train_IntAttr:$axis);
  let results = (outs Train_NumberTensor:$result);
  let assemblyFormat = "$input `axis` $axis attr-dict `:` type($input)";
}

def Train_TopKOp : Train_PureOp<"topk", [Differentiable, Decomposable]> {
  let summary = "The largest elements along an axis, in falling order, and their positions";
  let description = [{
    The results' type gives their number. NaN is the largest value, and of equal values the earlier
    comes first. `smallest` takes the smallest instead, in rising order.
  }];
  let arguments = (ins Train_NumberTensor:$input, Train_IntAttr:$axis, UnitAttr:$smallest);
  let results = (outs Train_NumberTensor:$values, Train_TensorOf<I64, "a tensor of i64">:$indices);
  let assemblyFormat = "$input `axis` $axis (`smallest` $smallest^)?" # signature;
}
