// Ops about the batch and its micro-batches.

include "dialects/train/interfaces.td"

def Train_MicroBatchesOp
    : Train_Op<"micro_batches", [RecursiveMemoryEffects, SingleBlock]> {
  let summary = "Runs its body once for each micro-batch";
  let description = [{
    The body's arguments are the carried values, which start as the operands. It yields their next
    values, and then any pieces to be joined. The results are the last carried values, and then the
    pieces of all the micro-batches, one after another. The loop stands directly in a step, and
    holds no collectives; but it may send and receive.

    ```mlir
    %total = train.micro_batches 4 (%zero) : (tensor<8xf32>) -> tensor<8xf32> {
    ^bb0(%sum: tensor<8xf32>):
      %piece = train.micro_batch %x : (tensor<32xf32>) -> tensor<8xf32>
      %next = train.add %sum, %piece : tensor<8xf32>
      train.yield %next : tensor<8xf32>
    }
    ```
  }];
  let arguments = (ins Train_IntAttr:$count, Variadic<Train_Tensor>:$initial);
  let results = (outs Variadic<Train_Tensor>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count ` ` `(` $initial `)`" # signature # " $region";
  let hasRegionVerifier = 1;
}

def Train_MicroBatchOp : Train_Op<"micro_batch", [Pure, HasParent<"MicroBatchesOp">]> {
  let summary = "The current micro-batch's piece of a tensor from outside the loop";
  let description = [{ The tensor's elements, in row-major order, are cut into equal pieces. }];
  let arguments = (ins Train_Tensor:$input);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input" # signature;
  let hasVerifier = 1;
}

def Train_TurnOp
    : Train_Op<"turn", [HasParent<"MicroBatchesOp">, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Divides a loop's body into its forward and its backward half";
  let description = [{
    It does nothing, and the body is correct as written. A pipeline's schedule may run the forward
    halves of later micro-batches before this one's backward half. A loop turns at most once.
  }];
  let assemblyFormat = "attr-dict";
}

def Train_BatchedOp : Train_PureOp<"batched", [Differentiable, Decomposable],
                                   [AllTypesMatch<["input", "result"]>]> {
  let summary = "The input, declared to have the batch along an axis";
  let description = [{
    `weigh-loss` follows the batch from the first axis of the step's inputs. This op tells it what
    dataflow cannot, such as that a mask of ones would grow with the batch, or which of several unit
    axes is the batch. With `mixed`, what uses the value depends on how the batch is split.
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$axis, UnitAttr:$mixed);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$input `axis` $axis (`mixed` $mixed^)? attr-dict `:` type($input)";
}
