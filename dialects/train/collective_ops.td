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

def Train_ReduceScatterOp : Train_Op<"reduce_scatter", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "This rank's pieces of what an allreduce of each input would give";
  let description = [{
    It is one collective, however many inputs it has. They share an element type. See `train.shard`
    for what a piece is.

    ```mlir
    %pw, %pb = train.reduce_scatter sum %dw, %db over "data"
        : (tensor<4x8xf32>, tensor<7xf32>) -> (tensor<16xf32>, tensor<4xf32>)
    ```
  }];
  let arguments = (ins Train_Reduction:$reduction, Variadic<Train_NumberTensor>:$wholes,
                       StrAttr:$axis);
  let results = (outs Variadic<Train_NumberTensor>:$pieces);
  let assemblyFormat = "$reduction $wholes `over` $axis" # signature;
  let hasVerifier = 1;
}

def Train_AllGatherOp : Train_Op<"all_gather", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The whole tensors of which the ranks along a mesh axis hold the pieces";
  let description = [{
    It is one collective, however many inputs it has. They share an element type. What a piece holds
    past the end of its tensor is ignored.

    ```mlir
    %w, %b = train.all_gather %pw, %pb over "data"
        : (tensor<16xf32>, tensor<4xf32>) -> (tensor<4x8xf32>, tensor<7xf32>)
    ```
  }];
  let arguments = (ins Variadic<Train_NumberTensor>:$pieces, StrAttr:$axis);
  let results = (outs Variadic<Train_NumberTensor>:$wholes);
  let assemblyFormat = "$pieces `over` $axis" # signature;
  let hasVerifier = 1;
}

def Train_ShardOp : Train_PureOp<"shard", []> {
  let summary = "This rank's piece of a tensor";
  let description = [{
    A piece is flat. Of `n` elements on `D` ranks it has `p = ceil(n / D)`: on rank `r` those from
    `r p` on in row-major order, and zeros past the end. Nothing is communicated.

    ```mlir
    %piece = train.shard %b over "data" : (tensor<7xf32>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$whole, StrAttr:$axis);
  let results = (outs Train_Tensor:$piece);
  let assemblyFormat = "$whole `over` $axis" # signature;
}

def Train_SendOp : Train_Op<"send", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Sends a tensor to the rank at another position along a mesh axis";
  let description = [{
    The messages from one rank to another meet their receives in order, whatever passes between any
    other pair or the other way. A send never blocks.

    ```mlir
    train.send %x to 1 over "stage" : tensor<8xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$peer, StrAttr:$axis);
  let assemblyFormat = "$input `to` $peer `over` $axis attr-dict `:` type($input)";
  let hasVerifier = 1;
}

def Train_ReceiveOp : Train_Op<"receive", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "The next tensor sent by the rank at another position along a mesh axis";
  let description = [{
    ```mlir
    %x = train.receive from 0 over "stage" : tensor<8xf32>
    ```
  }];
  let arguments = (ins Train_IntAttr:$peer, StrAttr:$axis);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "`from` $peer `over` $axis attr-dict `:` type($result)";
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
