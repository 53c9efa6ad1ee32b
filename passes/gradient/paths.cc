#include "passes/gradient/paths.h"

#include "dialects/train/shape_ops.h"
#include "mlir/IR/TypeUtilities.h"

namespace stepc {

using namespace mlir;

SmallVector<Value> differentiableInputs(Operation* op) {
  SmallVector<Value> inputs;
  if (isa<train::StopGradientOp>(op)) return inputs;
  op->walk([&](Operation* user) {
    for (Value operand : user->getOperands()) {
      if (isa<FloatType>(getElementTypeOrSelf(operand))) inputs.push_back(operand);
    }
  });
  return inputs;
}

DenseSet<Value> valuesBehind(Value loss) {
  DenseSet<Value> behind = {loss};
  DenseSet<Operation*> visited;
  SmallVector<Value> pending = {loss};
  while (!pending.empty()) {
    Operation* op = pending.pop_back_val().getDefiningOp();
    if (!op || !visited.insert(op).second) continue;
    for (Value input : differentiableInputs(op)) {
      if (behind.insert(input).second) pending.push_back(input);
    }
  }
  return behind;
}

}  // namespace stepc
