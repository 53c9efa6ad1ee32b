// Named activation functions.

include "dialects/train/interfaces.td"

class Train_ActivationOp<string mnemonic, string text>
    : Train_PureOp<mnemonic, [Differentiable, Decomposable], [AllTypesMatch<["input", "result"]>]> {
  let summary = text;
  let arguments = (ins Train_FloatTensor:$input);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 0;
}

def Train_ReluOp : Train_ActivationOp<"relu", "max(x, 0); its gradient at 0 is 0">;
def Train_SigmoidOp : Train_ActivationOp<"sigmoid", "1 / (1 + exp(-x))">;
def Train_SiluOp : Train_ActivationOp<"silu", "x * sigmoid(x)">;

def Train_GeluOp : Train_ActivationOp<"gelu", "x * Φ(x), or with `tanh` its usual approximation"> {
  let arguments = (ins Train_FloatTensor:$input, UnitAttr:$tanh);
  let assemblyFormat = "(`tanh` $tanh^)? $input attr-dict `:` type($input)";
}

let arguments = (ins Train_FloatTensor:$input, Train_IntAttr:$axis),
    assemblyFormat = "$input `axis` $axis attr-dict `:` type($input)", hasVerifier = 1 in {
def Train_SoftmaxOp : Train_ActivationOp<"softmax", "Softmax along an axis">;
def Train_LogSoftmaxOp : Train_ActivationOp<"log_softmax", "The logarithm of softmax along an axis">;
}
