#include "dialects/train/reduction_ops.h"
#include "passes/parallel/batch_analysis.h"
#include "passes/parallel/passes.h"
#include "passes/parallel/shares.h"

namespace stepc {

#define GEN_PASS_DEF_WEIGHLOSSPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

/// The reductions along the batch that the values are computed from.
SmallVector<Operation*> batchReductionsBehind(ArrayRef<Value> values, Block& block,
                                              const BatchAnalysis& analysis) {
  DenseSet<Value> needed(values.begin(), values.end());
  SmallVector<Operation*> reductions;
  for (Operation& op : llvm::reverse(block)) {
    auto isNeeded = [&](Value result) { return needed.contains(result); };
    if (isDataAllreduce(&op) || llvm::none_of(op.getResults(), isNeeded)) continue;
    needed.insert_range(op.getOperands());
    if (analysis.reducesBatch(&op)) reductions.push_back(&op);
  }
  return reductions;
}

void takeOverWholeBatch(Operation* reduction, int64_t ranks, int64_t microBatches) {
  interpose(reduction->getResult(0), [&](Expr local) -> Value {
    auto reducing = dyn_cast<train::Reducing>(reduction);
    if (!reducing) return average(allreduce(train::Reduction::Sum, local), ranks);
    // `accumulate` averages sums over the micro-batches.
    bool isSum = reducing.getReduction() == train::Reduction::Sum;
    return allreduce(reducing.getReduction(),
                     isSum ? local * static_cast<double>(microBatches) : local);
  });
}

/// The sum becomes a multiple of the mean, so that running the pass again changes nothing.
void scaleSum(train::ReduceSumOp sum, int64_t shares) {
  if (elementCount(sum.getInput()) == 0) return;
  interpose(sum, [&](Expr local) -> Value {
    Value mean =
        local.builder().create<train::ReduceMeanOp>(sum.getType(), sum.getInput(), sum.getAxes());
    int64_t terms = elementCount(sum.getInput()) / elementCount(sum);
    return Expr(local.builder(), mean) * static_cast<double>(shares * terms);
  });
  if (sum.use_empty()) sum.erase();
}

/// Warns, and says no, if the value's shares do not add up to the whole batch's.
bool isSeparable(Value value, const Twine& what, const BatchAnalysis& analysis) {
  BatchAnalysis::Role role = analysis.roleOf(value);
  if (role.kind != BatchAnalysis::Kind::Tangled) return true;
  emitWarning(role.culprit->getLoc())
      << what << " is averaged equally over ranks and micro-batches, and may differ from the whole "
      << "batch's, because " << role.culprit->getName() << " makes it more than a sum of sums and "
      << "means over the batch; combine=average asks for this without the warning";
  return false;
}

void weighLoss(train::StepOp step, int64_t ranks, int64_t microBatches) {
  train::GradOp grad = trainingGradient(step);
  if (!grad) return;
  BatchAnalysis analysis(grad);
  if (!isSeparable(grad.getLoss(), "the loss", analysis)) return;
  SmallVector<Value> scalars = {grad.getLoss()};
  for (auto [index, result] : llvm::enumerate(step.getBody()->getTerminator()->getOperands())) {
    if (shapeOf(result).empty() && isSeparable(result, "result " + Twine(index), analysis)) {
      scalars.push_back(result);
    }
  }
  for (Operation* reduction : batchReductionsBehind(scalars, *step.getBody(), analysis)) {
    Value total = reduction->getResult(0);
    if (!analysis.roleOf(total).isTrained || !isa<FloatType>(getElementTypeOrSelf(total))) {
      takeOverWholeBatch(reduction, ranks, microBatches);
    } else if (auto sum = dyn_cast<train::ReduceSumOp>(reduction)) {
      scaleSum(sum, ranks * microBatches);
    }
  }
}

struct WeighLossPass : impl::WeighLossPassBase<WeighLossPass> {
  using Base::Base;

  void runOnOperation() override {
    int64_t ranks = dataRanks(getOperation());
    if (ranks == 1 && microBatches <= 1) return;
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      weighLoss(step, ranks, microBatches);
    }
  }
};

}  // namespace
}  // namespace stepc
