#include "dialects/train/loop_ops.h"

#include "dialects/train/collective_ops.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/registration.h"
#include "dialects/train/step_ops.h"

#define GET_OP_CLASSES
#include "dialects/train/loop_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerLoopOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/loop_ops.cc.inc"
      >();
}

namespace {

LogicalResult verifyPiece(Operation* op, Value piece, Value whole, int64_t count) {
  if (llvm::isa<RankedTensorType>(piece.getType()) &&
      getElementTypeOrSelf(piece) == getElementTypeOrSelf(whole) && count > 0 &&
      elementCount(whole) % count == 0 && elementCount(whole) / count == elementCount(piece)) {
    return success();
  }
  return op->emitOpError() << piece.getType() << " is not one of " << count << " equal pieces of "
                           << whole.getType();
}

LogicalResult verifyEffects(Block& body) {
  bool hasTurned = false;
  for (Operation& op : body) {
    if (llvm::isa<TurnOp>(op)) {
      if (hasTurned) return op.emitOpError("is the second turn of its loop");
      hasTurned = true;
    } else if (!llvm::isa<SendOp, ReceiveOp>(op) && !isMemoryEffectFree(&op)) {
      return op.emitOpError("cannot be in a loop over micro-batches");
    }
  }
  return success();
}

}  // namespace

LogicalResult MicroBatchesOp::verifyRegions() {
  if (!llvm::isa<StepOp>((*this)->getParentOp())) return emitOpError("must be directly in a step");
  if (getCount() < 1 || getCount() > kMaxMicroBatches) {
    return emitOpError() << "needs 1 to " << kMaxMicroBatches << " micro-batches, not "
                         << getCount();
  }
  auto yield = llvm::dyn_cast<YieldOp>(getBody()->back());
  if (!yield || yield.getNumOperands() != getNumResults() || getNumResults() < getNumOperands()) {
    return emitOpError("must yield a value for each result, the carried values first");
  }
  size_t carried = getNumOperands();
  TypeRange types = getOperandTypes();
  if (types != TypeRange(getBody()->getArgumentTypes()) ||
      types != TypeRange(yield.getValues().take_front(carried)) ||
      types != TypeRange(getResults().take_front(carried))) {
    return emitOpError("must keep the types of its carried values, ") << types;
  }
  for (auto [piece, whole] :
       llvm::drop_begin(llvm::zip(yield.getValues(), getResults()), carried)) {
    if (failed(verifyPiece(*this, piece, whole, getCount()))) return failure();
  }
  return verifyEffects(*getBody());
}

LogicalResult MicroBatchOp::verify() {
  if (getInput().getParentBlock() == (*this)->getBlock()) {
    return emitOpError("must cut a tensor from outside the loop");
  }
  return verifyPiece(*this, getResult(), getInput(), getParentOp().getCount());
}

LogicalResult BatchedOp::verify() {
  if (getAxis() >= 0 && getAxis() < getType().getRank()) return success();
  return emitOpError() << "axis " << getAxis() << " is not an axis of " << getType();
}

std::vector<HostTensor> BatchedOp::evaluate(ArrayRef<HostTensor> operands,
                                            const EvaluationContext&) {
  return operands;
}

SmallVector<Value> BatchedOp::buildGradients(ImplicitLocOpBuilder&, ValueRange gradients) {
  return gradients;
}

SmallVector<Value> BatchedOp::decompose(ImplicitLocOpBuilder&) { return {getInput()}; }

}  // namespace stepc::train
