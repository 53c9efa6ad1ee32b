// Attention, which stays one op in each direction until decomposition, or to the end.

include "dialects/train/interfaces.td"

class Train_AttentionBase<string mnemonic, list<OpInterface> interfaces>
    : Train_PureOp<mnemonic, interfaces, [AttrSizedOperandSegments]> {
  dag inputs = (ins
    Train_FloatTensor:$query, Train_FloatTensor:$key, Train_FloatTensor:$value,
    Optional<Train_Tensor>:$mask, Optional<Train_I64Scalar>:$random_key, Train_NumberAttr:$scale,
    UnitAttr:$causal, OptionalAttr<Train_NumberAttr>:$dropout, UnitAttr:$blocked);
  string inputsFormat = [{
    $query `,` $key `,` $value `scale` custom<Number>($scale) (`causal` $causal^)? (`mask` $mask^)?
    (`dropout` custom<Number>($dropout)^ `key` $random_key)? (`blocked` $blocked^)?
  }];
}

def Train_AttentionOp : Train_AttentionBase<"attention", [Differentiable, Decomposable]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    `dropout(softmax(scale * query * keyᵀ + mask)) * value`, for `[..., t, d]`, `[..., s, d]` and
    `[..., s, e]`. The batch axes are equal, but that along the last of them groups of consecutive
    queries' heads may each share one head of keys and values. The mask broadcasts to `[..., t, s]`;
    a boolean one is true where attention is allowed, and a float one may be f32 when the rest is f16
    or bf16. With `causal`, query `i` sees keys up to `i`. A query that sees nothing gives 0.

    With `blocked` it is a primitive, which only a CPU can run; see `block-attention`.

    ```mlir
    %y = train.attention %q, %k, %v scale 0.125 causal dropout 0.1 key %key : (...) -> ...
    ```
  }];
  let arguments = inputs;
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = inputsFormat # signature;
}

def Train_AttentionGradOp : Train_AttentionBase<"attention_grad", [Decomposable]> {
  let summary = "The gradients of attention's inputs, given its result and that result's gradient";
  let description = [{ The gradient of the scores, `[..., t, s]`, is that of a float mask. }];
  let arguments = !con(inputs, (ins Train_FloatTensor:$output, Train_FloatTensor:$output_gradient));
  let results = (outs Train_FloatTensor:$query_gradient, Train_FloatTensor:$key_gradient,
                      Train_FloatTensor:$value_gradient, Train_FloatTensor:$score_gradient);
  let assemblyFormat = inputsFormat # "`output` $output `,` $output_gradient" # signature;
}
