// Ops that say where a pipeline is cut.

include "dialects/train/interfaces.td"

def Train_NextStageOp : Train_PureOp<"next_stage", [Differentiable, Decomposable],
                                     [AllTypesMatch<["input", "result"]>]> {
  let summary = "The input, and a mark that the ops after it belong to the next stage";
  let description = [{
    A step for `N` stages has `N - 1` marks, or none. Any value may carry one, so long as the result
    is used, and other values may cross the cut too. With one stage the marks do nothing.

    ```mlir
    %y = train.next_stage %x : tensor<8x16xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$input);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input attr-dict `:` type($input)";
  let hasVerifier = 0;
}

def Train_StageBoundaryOp : Train_PureOp<"stage_boundary", [Differentiable, Decomposable],
                                         [AllTypesMatch<["input", "result"]>]> {
  let summary = "The input, handed from one stage to another";
  let description = [{
    `partition-pipeline` runs what uses the result on the stage `to`. The two stages are the same
    where a value only has to be given one, as a weight has. The gradient is a boundary the other
    way, which is `backward`: what follows from it belongs to the backward pass.

    ```mlir
    %y = train.stage_boundary %x from 0 to 1 : tensor<8x16xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$from, Train_IntAttr:$to,
                       UnitAttr:$backward);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat =
      "$input `from` $from `to` $to (`backward` $backward^)? attr-dict `:` type($input)";
}
