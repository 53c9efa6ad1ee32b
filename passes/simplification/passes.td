include "mlir/Pass/PassBase.td"

def SimplifyPass : Pass<"simplify", "::mlir::ModuleOp"> {
  let summary = "Takes out the detours of a backward pass that another framework wrote";
  let description = [{
    - A reduction that combines nothing, being over axes of size 1, becomes a reshape.
    - A product whose only user transposes it is made transposed, by swapping its operands.
    - A row that is added to an f32 product, which has no other user, becomes its bias.
    - `x + scatter add` into zeros becomes a scatter into `x`, if `x` has no other user and either
      it or the sum is in memory anyway.

    A step with a gradient request is left alone, since `autodiff` writes none of these.
  }];
}
