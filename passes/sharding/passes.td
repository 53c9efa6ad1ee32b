include "mlir/Pass/PassBase.td"

def ShardOptimizerPass : Pass<"shard-optimizer", "::mlir::ModuleOp"> {
  let summary = "Has each data rank update only its piece of each parameter";
  let description = [{
    A gradient is a sum along `data` that a parameter's new value depends on. The gradients of each
    bucket become one `train.reduce_scatter`, where the bucket's allreduce stood. What is computed
    from them element by element is computed on pieces, the optimizer state among it becomes
    `sharded`, and one `train.all_gather` gives the bucket's new parameters. A norm or any other
    reduction of a whole tensor is taken of the piece and completed by an allreduce; those that do
    not depend on each other share one. A piece passes between stages as a piece.

    A gradient stays an allreduce, with a warning, if anything else needs it whole, or its optimizer
    state, or a value on the way to the new parameter; or if they meet a value that may differ
    between the ranks. Scalars stay allreduces without one. With one data rank nothing changes.

    It runs after `fuse-allreduce`, without which each gradient is a bucket of its own.
  }];
  let dependentDialects = ["::stepc::train::TrainDialect"];
}
