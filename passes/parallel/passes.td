include "mlir/Pass/PassBase.td"

def MicroBatchesOption {
  Option option = Option<"microBatches", "micro-batches", "int64_t", "1",
                         "The number of micro-batches that each rank's share is cut into">;
}

def SetRanksPass : Pass<"set-ranks", "::mlir::ModuleOp"> {
  let summary = "Sizes the mesh for a number of ranks and of stages";
  let description = [{
    Stages get the axis `stage`, ahead of the others. The data axis takes what the other axes leave,
    so their product must divide the ranks. A data or stage axis that the module declares with
    another size is an error, since the program may have that size built in, and so is a new size
    for an `exec.program`.
  }];
  let options = [
    Option<"ranks", "ranks", "int64_t", "0", "The number of ranks in all, or 0 to keep the data axis">,
    Option<"stages", "stages", "int64_t", "1", "The number of stages, or 1 to keep the stage axis">,
  ];
  let dependentDialects = ["::stepc::train::TrainDialect"];
}

def WeighLossPass : Pass<"weigh-loss", "::mlir::ModuleOp"> {
  let summary = "Makes the average of the shares' losses equal the whole batch's loss";
  let description = [{
    A share is what one rank sees in one micro-batch. The pass follows the batch axis from the inputs
    to the loss of the last `train.grad`, and to the other scalar results. A mean over the batch
    stays, a sum is scaled by the number of shares, and a reduction that is of integers or does not
    depend on the trained values, such as a count of labels, is taken over the whole batch by an
    allreduce.

    If the loss is not a linear combination of such terms, it warns, names the op, and only
    marks the module `train.loss_is_averaged`. It also warns of a written backward pass with no
    allreduces, whose loss it cannot see. A step with one share is left alone.
  }];
  let options = [MicroBatchesOption.option];
}

def InsertAllreducePass : Pass<"insert-allreduce", "::mlir::ModuleOp"> {
  let summary = "Averages gradients and scalar results over the data axis";
  let description = [{
    Gradients are the results of `train.grad`, and the values that reach an optimizer or a global
    norm, so it works before `autodiff`, after it, or on a written backward pass. Only what differs
    between ranks is reduced: a program's own allreduces are not repeated. Each is a sum followed by
    a factor, which fuses into the gradient's user. A fault code, and what a
    `train.amax_probe` measures, are shared by their maximum.

    It is an error if a parameter would still differ between ranks. With one rank, or a mesh that is
    marked `{manual}`, it does nothing, unless there are micro-batches: `accumulate` combines those
    wherever ranks would be.
  }];
  let options = [MicroBatchesOption.option];
}

def AccumulatePass : Pass<"accumulate", "::mlir::ModuleOp"> {
  let summary = "Runs the step's forward and backward passes for several micro-batches";
  let description = [{
    Each input with a first axis grows by that factor. Micro-batches act as further ranks: what an
    allreduce over `data` would sum is averaged over them first, in place, and a maximum or minimum is
    taken over them too. Buffers are carried from one to the next, and other results are joined along
    their first axis. What does not depend on the batch stays outside the loop, and a count that the
    loss needs gets a short loop of its own ahead of it.

    It runs after `insert-allreduce` and `autodiff`.
  }];
  let options = [MicroBatchesOption.option];
}

def FuseAllreducePass : Pass<"fuse-allreduce", "::mlir::ModuleOp"> {
  let summary = "Gathers allreduces into buckets";
  let description = [{
    Allreduces with the same axis, element type and reduction are taken in the order that their
    inputs are ready, and cut into buckets. Each becomes a `train.coalesce_tensor` with aligned slots
    and one allreduce, just after its last input. An allreduce that another depends on is never in
    the same bucket, nor in one that would make a cycle.

    With a limit, a bucket takes inputs for as long as it stays within it; one input may exceed it
    alone. Otherwise the cuts are those that end the last allreduce earliest on the link.
  }];
  let options = [
    Option<"maxBytes", "max-bytes", "int64_t", "0", "The most bytes in a bucket, without padding">,
    Option<"maxCount", "max-count", "int64_t", "0", "The most inputs in a bucket">,
    Option<"link", "link", "std::string", "", "A shipped link profile's name, or a file">,
  ];
}
