include "mlir/Pass/PassBase.td"

def FuseEpiloguesPass : Pass<"fuse-epilogues", "::mlir::ModuleOp"> {
  let summary = "Lets a layer's product apply the activation that follows it";
  let description = [{
    A `train.linear`, or a product with one matrix and at most a bias, becomes a
    `train.activated_matmul` with the ReLU or the tanh form of GELU that takes its result, directly or
    through reshapes. If something else needs that result, as GELU's gradient does, the product
    keeps it too, which cuBLASLt can do only for GELU and rows of a multiple of 8 elements. Other
    layers, and steps that still have a gradient request, are left alone.
  }];
}

def BlockAttentionPass : Pass<"block-attention", "::mlir::ModuleOp"> {
  let summary = "Keeps attention whole, for a CPU to run without storing its scores";
  let description = [{
    Marks `train.attention` and its gradient `blocked`, so that each becomes one command. That takes
    a block of queries at a time, skips the keys that none of them sees, and computes the
    probabilities again in backward. Attention that is empty or in f64 is left alone, and so is one
    whose mask needs a gradient.
  }];
}

def DecomposePass : Pass<"decompose", "::mlir::ModuleOp"> {
  let summary = "Replaces named ops by primitives";
  let description = [{
    Expands every `Decomposable` op, again and again, until only primitives are left. Equal
    subexpressions are then shared, which is how a backward op finds the statistics that its forward
    op computed. Collectives and kernels are left alone. So, with a remark, is a step that still has
    a gradient request, since an op's primitives need not have its gradient.
  }];
}

def SplitReductionsPass : Pass<"split-reductions", "::mlir::ModuleOp"> {
  let summary = "Cuts a large reduction with few results in two, so that it fills a GPU";
  let description = [{
    One block of threads reduces a whole row, or eight neighbouring columns. Where that makes fewer
    than 64 blocks, and each has 65536 elements or more, the first of two reductions gives about 512
    blocks a piece each. Partial results of f16 and bf16 are kept in f32. Pieces are equal, so a
    length with no small factor is left alone.
  }];
}

def SplitConcatsPass : Pass<"split-concats", "::mlir::ModuleOp"> {
  let summary = "Works on the parts of a concatenation, instead of joining them first";
  let description = [{
    It takes a concatenation of up to eight equal parts along the last axis, such as a stack of experts'
    outputs or the rotated halves of a rotary embedding. If only elementwise ops, sums and slices of one
    part use it, each is done part by part, and their results are joined in turn. Such a result is split
    further only if it has one user. An elementwise op whose result is only cut into equal slices is split
    likewise. Other concatenations are left alone.
  }];
}

def BlockColumnSumsPass : Pass<"block-column-sums", "::mlir::ModuleOp"> {
  let summary = "Sums the columns of a large tensor by blocks of rows, where it is made";
  let description = [{
    A sum over leading axes, such as the gradient of a bias or of a norm's scale, becomes the sums of
    about 16 blocks of rows and then their total. So a CPU's threads each read whole rows, and the same
    ones as in the kernels before and after. Blocks are equal, so a number of rows with no suitable
    factor stays one block. Partial sums of f16 and bf16 are kept in f32.

    If an elementwise op makes the tensor, the sum moves up past products to where the two can fuse, but
    never past an op with effects.
  }];
  let options = [
    Option<"leastElements", "least-elements", "int64_t", "1 << 15", "The smallest tensor to take">,
  ];
}

def FuseKernelsPass : Pass<"fuse-kernels", "::mlir::ModuleOp"> {
  let summary = "Fuses pointwise ops, gathers and reductions into kernels";
  let description = [{
    A value is computed inside each kernel that uses it, unless loading it would move fewer bytes or
    it is costly. Views on the way become index maps. Then kernels that cover the same points or the
    same rows are merged, if one reads what the other writes at the same point, or both read one
    tensor. A reduction with few rows is split in two, so that threads can share it.

    A widening cast is always done by its users, so only the narrow tensor is kept. A cast to FP8 and
    an amax join elementwise kernels only, and such a kernel also gives the transposed FP8 copy.

    Work on small tensors waits for that on large ones, and a gather of a few elements from a large
    temporary stays alone. So a loss and its gradient are one kernel, which can overwrite the logits.

    No kernel is moved past a matrix product, a scatter, a message, a turn or the update of a state
    that it reads, and none produces gradients for two buckets. Matrix products, scatters, concatenations and named ops
    are left alone.
  }];
}
