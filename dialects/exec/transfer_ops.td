// Commands that involve the other ranks.

include "dialects/exec/base.td"

class Exec_TransferOp<string mnemonic, list<Trait> traits = [Exec_Transfer]>
    : Exec_BodyOp<mnemonic, traits> {
  let results = (outs Exec_CompletionType:$completion);
}

def Exec_AllreduceOp : Exec_TransferOp<"allreduce"> {
  let summary = "Starts an allreduce, in place";
  let description = [{
    ```mlir
    %done = exec.allreduce sum %bucket over "data" : <72xf32>
    exec.wait %done
    ```
  }];
  let arguments = (ins Train_Reduction:$reduction, Exec_Updated:$view, StrAttr:$axis);
  let assemblyFormat = "$reduction $view `over` $axis attr-dict `:` type($view)";
}

class Exec_PiecewiseOp<string mnemonic>
    : Exec_TransferOp<mnemonic, [Exec_Transfer, SameVariadicOperandSize]> {
  let extraClassDeclaration = "::mlir::OperandRange getPayload() { return getWholes(); }";
}

def Exec_ReduceScatterOp : Exec_PiecewiseOp<"reduce_scatter"> {
  let summary = "Starts to combine tensors across ranks, each of which gets its piece of each";
  let description = [{
    The pieces are those of `exec.shard`. The whole tensors are only read.

    ```mlir
    %done = exec.reduce_scatter sum %dw, %db into %p, %q over "data"
        : <4x8xf32>, <7xf32> -> <16xf32>, <4xf32>
    ```
  }];
  let arguments = (ins Train_Reduction:$reduction,
                       Arg<Variadic<Exec_ViewType>, "", [MemRead]>:$wholes,
                       Arg<Variadic<Exec_ViewType>, "", [MemWrite]>:$pieces, StrAttr:$axis);
  let assemblyFormat = [{
    $reduction $wholes `into` $pieces `over` $axis attr-dict
    `:` custom<ViewTypes>(type($wholes)) `->` custom<ViewTypes>(type($pieces))
  }];
}

def Exec_AllGatherOp : Exec_PiecewiseOp<"all_gather"> {
  let summary = "Starts to join the ranks' pieces into whole tensors";
  let description = [{
    ```mlir
    %done = exec.all_gather %p, %q into %w, %b over "data" : <16xf32>, <4xf32> -> <4x8xf32>, <7xf32>
    ```
  }];
  let arguments = (ins Arg<Variadic<Exec_ViewType>, "", [MemRead]>:$pieces,
                       Arg<Variadic<Exec_ViewType>, "", [MemWrite]>:$wholes, StrAttr:$axis);
  let assemblyFormat = [{
    $pieces `into` $wholes `over` $axis attr-dict
    `:` custom<ViewTypes>(type($pieces)) `->` custom<ViewTypes>(type($wholes))
  }];
}

def Exec_ShardOp : Exec_BodyOp<"shard"> {
  let summary = "Copies this rank's piece of a dense view";
  let description = [{
    Of `n` elements on `d` ranks, a piece is flat and has `ceil(n / d)`. Rank `r`'s starts `r`
    pieces in, and holds zeros past the end. Nothing is communicated.
  }];
  let arguments = (ins Exec_Read:$whole, Exec_Written:$piece, StrAttr:$axis);
  let assemblyFormat =
      "$whole `into` $piece `over` $axis attr-dict `:` type($whole) `->` type($piece)";
}

def Exec_SendOp : Exec_TransferOp<"send", [Exec_Message]> {
  let summary = "Starts to send a view to another stage";
  let description = [{
    The messages from one rank to another are matched with its receives in the order that they
    start, whatever other pairs of ranks do. A send completes only after its receive has started.

    ```mlir
    %done = exec.send %hidden to 1 over "stage" : <4x8xf32>
    ```
  }];
  let arguments = (ins Exec_Read:$view, Train_IntAttr:$peer, StrAttr:$axis);
  let assemblyFormat = "$view `to` $peer `over` $axis attr-dict `:` type($view)";
}

def Exec_ReceiveOp : Exec_TransferOp<"receive", [Exec_Message]> {
  let summary = "Starts to receive another stage's next message";
  let description = [{
    ```mlir
    %done = exec.receive %hidden from 0 over "stage" : <4x8xf32>
    ```
  }];
  let arguments = (ins Exec_Written:$view, Train_IntAttr:$peer, StrAttr:$axis);
  let assemblyFormat = "$view `from` $peer `over` $axis attr-dict `:` type($view)";
}

def Exec_WaitOp : Exec_BodyOp<"wait", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Holds back later commands until a transfer is complete";
  let arguments = (ins Exec_CompletionType:$completion);
  let assemblyFormat = "$completion attr-dict";
  let extraClassDeclaration = [{
    Transfer getTransfer() { return getCompletion().getDefiningOp<Transfer>(); }
  }];
}
