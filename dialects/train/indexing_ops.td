// Ops that use values as indices.

include "dialects/train/interfaces.td"

def Train_GatherOp : Train_PureOp<"gather", [Differentiable, Indexing]> {
  let summary = "Picks elements along one axis";
  let description = [{
    For axis 1, `result[i, j, k] = input[i, indices[i, j, k], k]`. The operands have one rank, and
    broadcast against each other along the other axes.
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntegerTensor:$indices, Train_IntAttr:$axis);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input `[` $indices `]` `axis` $axis" # signature;
}

def Train_ScatterOp : Train_PureOp<"scatter", [Differentiable, Indexing]> {
  let summary = "Sets or adds to elements along one axis";
  let description = [{
    For axis 1, `updates[i, j, k]` goes to `[i, indices[i, j, k], k]` of a copy of the input, in
    rising order of `j`. The updates have the input's shape but for that axis, and the indices have
    their rank and broadcast to it.

    ```mlir
    %y = train.scatter add %x[%i], %updates axis 0
        : (tensor<9x4xf32>, tensor<2x1xi64>, tensor<2x4xf32>) -> tensor<9x4xf32>
    ```
  }];
  let arguments = (ins Train_ScatterMode:$mode, Train_Tensor:$input, Train_IntegerTensor:$indices,
                       Train_Tensor:$updates, Train_IntAttr:$axis);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$mode $input `[` $indices `]` `,` $updates `axis` $axis" # signature;
}

def Train_EmbeddingOp : Train_PureOp<"embedding", [Differentiable, Decomposable, Indexing]> {
  let summary = "The rows of a table that the tokens name";
  let description = [{ The row `padding_index` gets no gradient. }];
  let arguments = (ins Train_FloatTensor:$table, Train_IntegerTensor:$tokens,
                       OptionalAttr<Train_IntAttr>:$padding_index);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = "$table `[` $tokens `]` (`padding_index` $padding_index^)?" # signature;
}

def Train_CrossEntropyOp : Train_PureOp<"cross_entropy", [Differentiable, Decomposable, Indexing]> {
  let summary = "Each row's negative log-likelihood of its label";
  let description = [{
    The classes are the logits' last axis, and the labels and the result have the other axes. A row
    whose label is `ignore_index` has a loss of 0 and no gradient, whatever its logits.
  }];
  let arguments = (ins Train_FloatTensor:$logits, Train_IntegerTensor:$labels,
                       OptionalAttr<Train_IntAttr>:$ignore_index);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = "$logits `,` $labels (`ignore_index` $ignore_index^)?" # signature;
}
