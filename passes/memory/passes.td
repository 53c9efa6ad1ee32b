include "mlir/Pass/PassBase.td"

def CompactScattersPass : Pass<"compact-scatters", "::mlir::ModuleOp"> {
  let summary = "Keeps only the rows of an embedding's gradient that its tokens touch";
  let description = [{
    A scatter that adds whole rows to zeros instead adds them to a table with a row for each index and
    one of zeros. Its result becomes a gather from that table, which `fuse-kernels` does inside the
    optimizer. The bits stay the same. It is left alone if the indices are more than a quarter of the
    rows, or if anything but a kernel uses the result.
  }];
  let options = [
    Option<"leastBytes", "least-bytes", "int64_t", "1 << 20", "The smallest result to avoid">,
  ];
}

def RecomputeValuesPass : Pass<"recompute-values", "::mlir::ModuleOp"> {
  let summary = "Computes a cheap value again in backward, instead of keeping it";
  let description = [{
    It takes an elementwise value, such as the output of an activation or of a norm, that products use
    again after a long pause. If the tensors that it comes from must be kept until then anyway, the late
    products get a copy of its computation. A single product moves behind the elementwise ops that
    follow it, if they read the same tensor, so that `fuse-kernels` makes one kernel of both.

    Values that come from states and inputs alone, as the casts of weights do, are left alone. So are
    FP8 values and costly ones.
  }];
  let options = [
    Option<"leastBytes", "least-bytes", "int64_t", "1 << 18", "The smallest value to recompute">,
  ];
}

def OrderForMemoryPass : Pass<"order-for-memory", "::mlir::ModuleOp"> {
  let summary = "Runs each launch that frees memory as early as it can";
  let description = [{
    A launch that is the last to use more bytes than it is the first to use moves up to just after the
    last command that it depends on, or that also uses those bytes. The small launches that it needs
    move up too. So a weight is updated while its gradient is in the cache, and the next gradient takes
    the same memory.

    Nothing moves past a transfer, a wait, a turn or a loop. Launches that free little stay where they
    are, for `group-launches` to join. A planned program is left alone.
  }];
  let options = [
    Option<"leastBytes", "least-bytes", "int64_t", "1 << 17", "The least that a move must free">,
  ];
}

def OverwriteInputsPass : Pass<"overwrite-inputs", "::mlir::ModuleOp"> {
  let summary = "Has a launch write its result over an input that is no longer needed";
  let description = [{
    The two must be buffers of the arena with one size and type, and each point must write the element
    that it reads. Of several such inputs the youngest is taken, as the likeliest to be in the cache.
    A planned program is left alone.
  }];
  let options = [
    Option<"leastBytes", "least-bytes", "int64_t", "1 << 14", "The smallest result to move">,
  ];
}
