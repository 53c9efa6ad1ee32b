// Attention as one command in each direction, which keeps no scores.

include "dialects/exec/base.td"

class Exec_AttentionBase<string mnemonic> : Exec_BodyOp<mnemonic, [AttrSizedOperandSegments]> {
  dag inputs = (ins
    Exec_Read:$query, Exec_Read:$key, Exec_Read:$value,
    Arg<Optional<Exec_ViewType>, "", [MemRead]>:$mask,
    Arg<Optional<Exec_ViewType>, "", [MemRead]>:$random_key, Train_NumberAttr:$scale,
    UnitAttr:$causal, OptionalAttr<Train_NumberAttr>:$dropout);
  string inputsFormat = [{
    $query `,` $key `,` $value `scale` custom<Number>($scale) (`causal` $causal^)? (`mask` $mask^)?
    (`dropout` custom<Number>($dropout)^ `key` $random_key)?
  }];
  string types = " attr-dict `:` type(operands)";
}

def Exec_AttentionOp : Exec_AttentionBase<"attention"> {
  let summary = "A `train.attention` in f32, f16 or bf16";
  let description = [{
    No operand is empty, the elements along each one's last axis are consecutive, and the mask has an
    element for each key.
  }];
  let arguments = !con(inputs, (ins Exec_Written:$output));
  let assemblyFormat = inputsFormat # "`into` $output" # types;
}

def Exec_AttentionGradOp : Exec_AttentionBase<"attention_grad"> {
  let summary = "A `train.attention_grad` without the scores' gradient, on the same terms";
  let arguments = !con(inputs, (ins
    Exec_Read:$output, Exec_Read:$output_gradient, Exec_Written:$query_gradient,
    Exec_Written:$key_gradient, Exec_Written:$value_gradient));
  let assemblyFormat = inputsFormat # [{
    `output` $output `,` $output_gradient `into` $query_gradient `,` $key_gradient `,` $value_gradient
  }] # types;
}
