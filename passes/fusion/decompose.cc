#include "passes/fusion/decompose.h"

#include "dialects/train/loop_ops.h"
#include "dialects/train/training_ops.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Transforms/CSE.h"
#include "passes/fusion/passes.h"
#include "passes/support/ordering.h"
#include "passes/support/precision_marks.h"

namespace stepc {

#define GEN_PASS_DEF_DECOMPOSEPASS
#include "passes/fusion/passes.h.inc"

using namespace mlir;

namespace {

/// Returns whether there was anything to decompose.
bool decomposeBlock(Block& block) {
  bool hasChanged = false;
  for (auto next = block.begin(); next != block.end();) {
    Operation* op = &*next++;
    if (auto loop = dyn_cast<train::MicroBatchesOp>(op))
      hasChanged |= decomposeBlock(*loop.getBody());
    dropPrecisionMarks(op);
    auto decomposable = dyn_cast<train::Decomposable>(op);
    if (!decomposable) continue;
    // The new ops go after the old one, where this loop comes to them next.
    ImplicitLocOpBuilder builder(op->getLoc(), &block, next);
    SmallVector<Value> values = decomposable.decompose(builder);
    if (values.empty()) continue;
    op->replaceAllUsesWith(values);
    next = block.getOperations().erase(op);
    hasChanged = true;
  }
  eraseDeadOps(block);
  return hasChanged;
}

void shareSubexpressions(train::StepOp step) {
  IRRewriter rewriter(step.getContext());
  DominanceInfo dominance(step);
  eliminateCommonSubExpressions(rewriter, dominance, step);
}

struct DecomposePass : impl::DecomposePassBase<DecomposePass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      if (Operation* request = findGradientRequest(step)) {
        emitRemark(request->getLoc(),
                   "named ops stay whole until `expand-minimize` and `autodiff` have run");
      } else {
        decomposeBlock(*step.getBody());
        shareSubexpressions(step);
      }
    }
  }
};

}  // namespace

Operation* findGradientRequest(train::StepOp step) {
  auto request = llvm::find_if(*step.getBody(), llvm::IsaPred<train::GradOp, train::MinimizeOp>);
  return request == step.getBody()->end() ? nullptr : &*request;
}

void decompose(train::StepOp step) {
  if (decomposeBlock(*step.getBody())) shareSubexpressions(step);
}

}  // namespace stepc
