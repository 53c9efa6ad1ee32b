#include "dialects/train/elementwise_ops.h"
#include "dialects/train/training_ops.h"
#include "mlir/IR/Matchers.h"
#include "passes/recognition/passes.h"
#include "passes/recognition/patterns.h"
#include "passes/support/ordering.h"
#include "passes/support/precision_marks.h"

namespace stepc {

#define GEN_PASS_DEF_RECOGNIZELAYERSPASS
#include "passes/recognition/passes.h.inc"

using namespace mlir;
using namespace train;

Operation* producerOf(Value value) {
  return llvm::any_of(value.getUsers(), llvm::IsaPred<GradOp>) ? nullptr : value.getDefiningOp();
}

std::optional<double> numberIn(Value value) {
  APFloat number(0.0);
  if (!producerOf(value) || !matchPattern(value, m_ConstantFloat(&number))) return std::nullopt;
  return number.convertToDouble();
}

void replacePattern(Operation* last, Operation* named) {
  for (SmallVector<Operation*> pending = {last}; !pending.empty();) {
    Operation* op = pending.pop_back_val();
    if (isAutocastOff(op)) named->setAttr(kAutocastMark, op->getAttr(kAutocastMark));
    for (Value operand : op->getOperands()) {
      if (!llvm::is_contained(named->getOperands(), operand) && !numberIn(operand)) {
        pending.push_back(operand.getDefiningOp());
      }
    }
  }
  last->replaceAllUsesWith(named);
}

namespace {

struct RecognizeLayersPass : impl::RecognizeLayersPassBase<RecognizeLayersPass> {
  void runOnOperation() override {
    for (StepOp step : getOperation().getOps<StepOp>()) {
      for (Operation& op : *step.getBody()) {
        if (isa<TanhOp, ErfOp>(op)) recognizeGelu(&op);
        if (auto mean = dyn_cast<ReduceMeanOp>(op)) recognizeRmsNorm(mean);
        if (auto attention = dyn_cast<AttentionOp>(op)) recognizeGroupedQueries(attention);
      }
      recognizeConstantMasks(step);
      eraseDeadOps(*step.getBody());
    }
  }
};

}  // namespace
}  // namespace stepc
