#include "passes/precision/sensitive_ops.h"

#include "dialects/train/activation_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/stage_ops.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// Whether 16 bits round its result to 0, 1 or infinity for operands of an ordinary size.
bool saturates(Operation* op) {
  return isa<ExpOp, SigmoidOp, SoftmaxOp, TanhOp>(op) && !isInnerArithmetic(op);
}

Value unmarked(Value value) {
  while (isa_and_present<BatchedOp, NextStageOp>(value.getDefiningOp())) {
    value = value.getDefiningOp()->getOperand(0);
  }
  return value;
}

/// The power that the op sums to one number, as in a squared error, or null. The two fuse, so f32
/// costs nothing.
Operation* summedPower(Operation* sum) {
  if (!isa<ReduceMeanOp, ReduceSumOp>(sum) || elementCount(sum->getResult(0)) != 1) return nullptr;
  Operation* op = unmarked(sum->getOperand(0)).getDefiningOp();
  bool isSquare =
      isa_and_present<MulOp>(op) && unmarked(op->getOperand(0)) == unmarked(op->getOperand(1));
  return isSquare || isa_and_present<PowOp>(op) ? op : nullptr;
}

}  // namespace

DenseSet<Operation*> findSensitiveOps(Block& body, const OpLists& lists) {
  SmallVector<Value> logarithms;
  for (Operation& op : body) {
    if (isa<LogOp, Log1pOp>(op)) logarithms.push_back(op.getResult(0));
  }
  DenseSet<Operation*> sensitive;
  auto isSensitive = [&](Value operand) { return sensitive.contains(operand.getDefiningOp()); };
  auto isWhite = [&](Operation* op) { return lists.listingOf(op) == Listing::White; };
  for (Operation* op : opsBehind(logarithms, body, isWhite)) {
    if (saturates(op) || llvm::any_of(op->getOperands(), isSensitive)) sensitive.insert(op);
  }
  for (Operation& op : body) {
    if (Operation* power = summedPower(&op)) sensitive.insert(power);
  }
  return sensitive;
}

}  // namespace stepc
