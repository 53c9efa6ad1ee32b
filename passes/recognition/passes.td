include "mlir/Pass/PassBase.td"

def RecognizeLayersPass : Pass<"recognize-layers", "::mlir::ModuleOp"> {
  let summary = "Replaces spelled-out GELU, RMS norm, grouped queries and causal masks";
  let description = [{
    A named op has a shorter gradient, and keeps fewer tensors for it. The pass finds:

    - GELU by `tanh` or by `erf`, however its sums, products and powers are arranged, if its
      constants are right to the precision of their type;
    - `x * rsqrt(mean(x * x) + epsilon)` or `x / sqrt(...)` over the last axis, and a scale after it;
    - attention whose keys and values repeat each head, which it then takes as they were;
    - an attention mask that is computed from constants alone, in tensors of at most 2^21 elements,
      and turns out to be causal or to hide nothing.

    It does not look through a value that a `train.grad` takes a gradient by.
  }];
}
