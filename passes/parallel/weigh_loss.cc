#include "dialects/train/formulas.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "mlir/IR/IRMapping.h"
#include "passes/parallel/batch_analysis.h"
#include "passes/parallel/passes.h"
#include "passes/parallel/shares.h"
#include "passes/support/loss_marks.h"
#include "passes/support/precision_marks.h"
#include "passes/support/slices.h"

namespace stepc {

#define GEN_PASS_DEF_WEIGHLOSSPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

/// A 16-bit type may hold the product, and yet not the factor.
Expr times(Expr value, int64_t factor) {
  if (factor == 1) return value;
  return castLike(widen(value) * static_cast<double>(factor), value);
}

void takeOverWholeBatch(Operation* reduction, int64_t ranks, int64_t microBatches) {
  interpose(reduction->getResult(0), [&](Expr local) -> Value {
    auto reducing = dyn_cast<train::Reducing>(reduction);
    if (!reducing) return average(allreduce(train::Reduction::Sum, local), ranks);
    // `accumulate` averages sums over the micro-batches.
    bool isSum = reducing.getReduction() == train::Reduction::Sum;
    return allreduce(reducing.getReduction(), isSum ? times(local, microBatches) : local);
  });
}

/// It is a multiple of the mean, so that running the pass again changes nothing.
Value buildScaledSum(train::ReduceSumOp sum, int64_t shares) {
  if (elementCount(sum.getInput()) == 0) return sum;
  ImplicitLocOpBuilder builder(sum.getLoc(), sum);
  // In 16 bits, the mean could vanish and its gradient overflow where the sum's do not.
  Expr terms = widen(Expr(builder, sum.getInput()));
  auto mean = builder.create<train::ReduceMeanOp>(sum.getType().clone(terms.elementType()), terms,
                                                  sum.getAxes());
  Expr scaled = times(Expr(builder, mean), shares * (elementCount(terms) / elementCount(sum)));
  // To the precision lists the new ops are still that sum, and so the factor is never rounded.
  for (Operation* op : {mean.getOperation(), scaled.value().getDefiningOp()}) {
    op->setDiscardableAttrs(sum->getDiscardableAttrDictionary());
    if (!op->hasAttr(kPartOfMark)) op->setAttr(kPartOfMark, builder.getStringAttr("reduce_sum"));
  }
  return castLike(scaled, sum);
}

/// Computes the scalars again from scaled sums. A buffer or another result that uses one of those
/// sums keeps the share's own.
IRMapping weighTerms(ArrayRef<Operation*> ops, const BatchAnalysis& analysis, int64_t ranks,
                     int64_t microBatches) {
  // The analysis knows only the values that are there now.
  DenseSet<Operation*> reductions;
  for (Operation* op : ops) {
    if (analysis.reducesBatch(op)) reductions.insert(op);
  }
  IRMapping weighed;
  for (Operation* op : ops) {
    Value result = op->getResult(0);
    if (llvm::any_of(op->getOperands(), [&](Value value) { return weighed.contains(value); })) {
      OpBuilder(op).clone(*op, weighed);
    } else if (!reductions.contains(op)) {
      continue;
    } else if (!analysis.roleOf(result).isTrained ||
               !isa<FloatType>(getElementTypeOrSelf(result))) {
      takeOverWholeBatch(op, ranks, microBatches);
    } else if (auto sum = dyn_cast<train::ReduceSumOp>(op)) {
      weighed.map(result, buildScaledSum(sum, ranks * microBatches));
    }
  }
  return weighed;
}

void warnOfAverage(Location location, const Twine& what, const Twine& reason) {
  emitWarning(location) << what << " is averaged equally over ranks and micro-batches, and may "
                        << "differ from the whole batch's, because " << reason
                        << "; combine=average asks for this without the warning";
}

/// Warns, and says no, if the value's shares do not add up to the whole batch's.
bool isSeparable(Value value, const Twine& what, const BatchAnalysis& analysis) {
  BatchAnalysis::Role role = analysis.roleOf(value);
  if (role.kind != BatchAnalysis::Kind::Tangled) return true;
  std::string reason = role.culprit->getName().getStringRef().str() +
                       " makes it more than a sum of sums and means over the batch";
  if (isa<train::BatchedOp>(role.culprit))
    reason = "a sample here depends on the others or on its place among them";
  warnOfAverage(role.culprit->getLoc(), what, reason);
  return false;
}

/// Warns of gradients that are trained on, but whose loss is not the one that is weighed.
void warnOfOtherGradients(train::StepOp step, train::GradOp weighed) {
  Block& body = *step.getBody();
  if (llvm::any_of(body, [](Operation& op) { return isDataAllreduce(&op); })) return;
  auto updates = body.getOps<train::GradientUser>();
  if (!weighed && !updates.empty()) {
    warnOfAverage((*updates.begin()).getLoc(), "this gradient",
                  "its backward pass is already written");
  }
  for (train::GradOp grad : body.getOps<train::GradOp>()) {
    if (grad != weighed && llvm::any_of(grad->getUsers(), llvm::IsaPred<train::GradientUser>)) {
      warnOfAverage(grad.getLoc(), "this gradient", "only the last train.grad's loss is weighed");
    }
  }
}

void weighLoss(train::StepOp step, int64_t ranks, int64_t microBatches) {
  train::GradOp grad = trainingGradient(step);
  warnOfOtherGradients(step, grad);
  if (!grad) return;
  BatchAnalysis analysis(grad);
  Value loss = grad.getLoss();
  if (!isSeparable(loss, "the loss", analysis)) {
    return step->getParentOp()->setAttr(kLossIsAveraged, UnitAttr::get(step.getContext()));
  }
  SmallVector<Value> scalars = {loss};
  SmallVector<OpOperand*> results;
  for (OpOperand& result : step.getBody()->getTerminator()->getOpOperands()) {
    if (shapeOf(result.get()).empty() &&
        isSeparable(result.get(), "result " + Twine(result.getOperandNumber()), analysis)) {
      scalars.push_back(result.get());
      results.push_back(&result);
    }
  }
  // What is computed from the loss follows when the loss is replaced.
  SmallVector<Operation*> ops = opsBehind(scalars, *step.getBody(), isDataAllreduce);
  llvm::erase_if(ops, [&](Operation* op) {
    return analysis.roleOf(op->getResult(0)).kind == BatchAnalysis::Kind::Shared &&
           !analysis.reducesBatch(op);
  });
  IRMapping weighed = weighTerms(ops, analysis, ranks, microBatches);
  for (OpOperand* result : results) result->set(weighed.lookupOrDefault(result->get()));
  if (weighed.contains(loss)) loss.replaceAllUsesWith(weighed.lookup(loss));
  for (Operation* op : llvm::reverse(ops)) {
    if (op->use_empty() && weighed.contains(op->getResult(0))) op->erase();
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
