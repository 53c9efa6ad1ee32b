include "mlir/Pass/PassBase.td"

def SetOptimizerPass : Pass<"set-optimizer", "::mlir::ModuleOp"> {
  let summary = "Chooses the optimizer of each `train.minimize`, and its settings";
  let description = [{
    Another optimizer starts from its own defaults, and the same one from the op's settings. Of two
    values for one setting the later counts.

    It fails if the program has no `train.minimize`, as one that brings its own update has not, or if
    a setting is unknown or out of range.
  }];
  let options = [
    Option<"optimizer", "optimizer", "std::string", [{""}], "adamw or sgd; empty keeps the op's">,
    ListOption<"settings", "settings", "std::string", "Each as name=number">,
  ];
}

def ExpandMinimizePass : Pass<"expand-minimize", "::mlir::ModuleOp"> {
  let summary = "Replaces `train.minimize` with gradients, optimizer state, updates and commits";
  let description = [{
    It trains each `parameter` whose reads reach the loss through floats and past no
    `train.stop_gradient`, and leaves the others alone. One `train.grad` takes all those reads, and
    the gradients of one parameter's reads are added.

    It declares the optimizer's state, with zeros as initial values and with PyTorch's names:
    `w.exp_avg`, `w.exp_avg_sq` and `w.step` for `adamw`, and `w.momentum_buffer` for `sgd` with a
    momentum. Each setting becomes an f64 `setting` state, such as `optimizer.lr`, which the caller
    may change between steps. Several `train.minimize` ops share these states.

    It fails if the loss depends on no parameter, if the step already commits one that it depends
    on, if one of those names is taken, or if two ops give a setting different values.
  }];
}

def AutodiffPass : Pass<"autodiff", "::mlir::ModuleOp"> {
  let summary = "Replaces `train.grad` with the backward pass";
  let description = [{
    It applies the gradient rule of each op on a path of floats from a variable to the loss, last
    op first, so that the gradients become ready one after another. The new ops stand where the
    `train.grad` stood, and each has the location of its forward op. It leaves no unused ones, and
    does not change the forward pass.

    A gradient is summed along the axes that its value was broadcast along. Partial gradients are
    added as they appear; one that is a scatter into zeros is scattered into the other instead.

    A gradient has the type of its value, so an f32 op has an f32 gradient. The exception is a 16-bit
    copy of an f32 value, such as a master weight's, and its views. Their partial gradients are made
    and summed in f32: a product gives its result in f32 at once.

    The `train.grad` ops are replaced in order, so a later one may differentiate an earlier one's
    results. It fails if a gradient reaches an op that has no rule, such as `train.allreduce`.
  }];
}
