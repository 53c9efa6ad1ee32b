include "mlir/Pass/PassBase.td"

def KeepChannelsLastPass : Pass<"keep-channels-last", "::mlir::ModuleOp"> {
  let summary = "Keeps images in the order that convolutions store them in";
  let description = [{
    A decomposed convolution or pool works on `[height, batch, width..., channels]`, between two
    transposes. The pass moves the second one down past elementwise ops, reductions, slices and
    concatenations, until it cancels against the next layer's first. So norms, activations and
    residual sums run channels last too, and nothing is copied to be transposed. Other transposes
    are left alone.
  }];
}
