#include "compiler/report/cast_count.h"

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/training_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;

namespace {

bool castsActivation(train::CastOp op) {
  Value source = op.getInput();
  if (!isa<FloatType>(getElementTypeOrSelf(source)) ||
      !isa<FloatType>(getElementTypeOrSelf(op.getType())) || shapeOf(source).empty()) {
    return false;
  }
  while (auto view = source.getDefiningOp<train::Viewing>()) source = view->getOperand(0);
  return !isa_and_present<train::ReadOp, train::ConstantOp>(source.getDefiningOp());
}

DenseSet<Operation*> dependentsOf(ArrayRef<Value> values, Block& body) {
  SmallVector<Operation*> ops = opsAhead(values, body);
  return {ops.begin(), ops.end()};
}

}  // namespace

CastCounts countActivationCasts(ModuleOp module) {
  CastCounts counts;
  for (train::StepOp step : module.getOps<train::StepOp>()) {
    Block& body = *step.getBody();
    SmallVector<Value> gradients;
    for (train::GradOp grad : body.getOps<train::GradOp>()) {
      llvm::append_range(gradients, grad.getGradients());
    }
    DenseSet<Operation*> late = dependentsOf(gradients, body);
    DenseSet<Operation*> repeated = dependentsOf(SmallVector<Value>(body.getArguments()), body);
    body.walk([&](train::CastOp op) {
      if (late.contains(op) || !castsActivation(op)) return;
      CastCount& count =
          counts[{getElementTypeOrSelf(op.getInput()), getElementTypeOrSelf(op.getType())}];
      ++(repeated.contains(body.findAncestorOpInBlock(*op)) ? count.perMicroBatch : count.perStep);
    });
  }
  return counts;
}

}  // namespace stepc
