include "mlir/Pass/PassBase.td"

def AssignStagesPass : Pass<"assign-stages", "::mlir::ModuleOp"> {
  let summary = "Cuts the forward program into as many stages as the mesh has";
  let description = [{
    It cuts the sequence of ops that lead to the loss and depend on both the batch and a parameter.
    The cuts are at the `train.next_stage` marks. Without marks they even out the stages' estimated
    time, the backward pass and the optimizer included, at places that little crosses; and they keep
    each state that has `held_by` on those stages.

    Each value that crosses, each stage's use of a parameter, and the loss get a
    `train.stage_boundary`. What is computed from parameters alone is repeated on every stage that
    uses it, but a scalar, such as a penalty, is computed where its parameters are. A variable of
    `train.grad` that several stages use becomes one for each, and their gradients are added.

    It runs after `expand-minimize` and the precision passes, and before `insert-allreduce`. It does
    nothing with one stage, or to a step that is already cut. It fails on a written backward pass,
    on a loss that depends on a gradient, and if there are too few layers or the wrong number of
    marks.
  }];
  let options = [
    Option<"microBatches", "micro-batches", "int64_t", "1",
           "The number of micro-batches that share the cost of an update">,
    Option<"link", "link", "std::string", "", "A shipped link profile's name, or a file">,
  ];
  let dependentDialects = ["::stepc::train::TrainDialect"];
}

def PartitionPipelinePass : Pass<"partition-pipeline", "::mlir::ModuleOp"> {
  let summary = "Replaces a step by one for each stage, joined by sends and receives";
  let description = [{
    An op runs on the stage of its operands, which come from the boundaries of `assign-stages`.
    Where they differ, it runs where the least has to be sent. What follows from no boundary and no
    parameter, such as a mask, is computed by every stage that needs it. A global norm is taken on
    each stage, and only those scalars travel. The seed is the first stage's.

    Every stage returns every result and reports the fault. A stage that reads a state also commits
    it, as does one that the state's `held_by` names. The new value is computed once and sent, so
    that the copies keep the same bits.

    A loop with messages gets a `train.turn`. Its forward half begins with the receives, ends with
    the sends, and updates the carried buffers. Elsewhere, work that no send needs, such as a
    weight's gradient, comes after the sends. All stages follow one order of messages.

    It runs after `accumulate` and `guard-state`. It does nothing with one stage, or to a step that
    has a stage. It fails if a micro-batch's forward pass needs a later stage or a backward pass.
  }];
  let dependentDialects = ["::stepc::train::TrainDialect"];
}
