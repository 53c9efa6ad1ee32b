// What makes each op of transfer_ops.td well formed.

#include "dialects/exec/ops.h"
#include "dialects/exec/verification.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/step_ops.h"

namespace stepc::exec {

using namespace mlir;

namespace {

LogicalResult verifyNumbers(Operation* op, Value view) {
  return getElementTypeOrSelf(view).isInteger(1) ? op->emitOpError("needs numbers") : success();
}

LogicalResult verifyPieces(Operation* op, ValueRange wholes, ValueRange pieces, StringRef axis) {
  if (op->getNumOperands() != wholes.size() + pieces.size()) {
    return op->emitOpError("needs a piece for each tensor");
  }
  if (axis == train::kStageAxis) return op->emitOpError("cannot cut tensors over the stages");
  return success(succeeded(train::verifyPieces(op, wholes, pieces, axis)) &&
                 succeeded(verifyLayouts(op)));
}

LogicalResult verifyMessage(Message op) {
  // The ranks along any other axis run one program, so the peer would be sending to itself.
  std::optional<int64_t> stage = op->getParentOfType<ProgramOp>().getStage();
  if (!stage || op.getAxis() != train::kStageAxis) {
    return op.emitOpError() << "must be in a stage's program, and go over \"" << train::kStageAxis
                            << '"';
  }
  if (op.getPeer() == *stage) {
    return op.emitOpError() << "names its own stage, " << *stage << ", as the peer";
  }
  return success(succeeded(train::verifyPeer(op, op.getPeer(), op.getAxis())) &&
                 succeeded(verifyLayouts(op)));
}

}  // namespace

LogicalResult AllreduceOp::verify() {
  return success(succeeded(verifyNumbers(*this, getView())) &&
                 succeeded(train::verifyMeshAxis(*this, getAxis())) &&
                 succeeded(verifyLayouts(*this)) && succeeded(verifyWritten(getViewMutable())));
}

LogicalResult ReduceScatterOp::verify() {
  return success(succeeded(verifyPieces(*this, getWholes(), getPieces(), getAxis())) &&
                 succeeded(verifyNumbers(*this, getWholes().front())) &&
                 succeeded(verifyWritten(getPiecesMutable())));
}

LogicalResult AllGatherOp::verify() {
  return success(succeeded(verifyPieces(*this, getWholes(), getPieces(), getAxis())) &&
                 succeeded(verifyWritten(getWholesMutable())));
}

LogicalResult ShardOp::verify() {
  return success(succeeded(verifyPieces(*this, getWhole(), getPiece(), getAxis())) &&
                 succeeded(verifyWritten(getPieceMutable())));
}

LogicalResult SendOp::verify() { return verifyMessage(*this); }

LogicalResult ReceiveOp::verify() {
  return success(succeeded(verifyMessage(*this)) && succeeded(verifyWritten(getViewMutable())));
}

LogicalResult WaitOp::verify() {
  if (getTransfer() && getTransfer()->getBlock() == (*this)->getBlock()) return success();
  return emitOpError("must await a transfer of its own block");
}

}  // namespace stepc::exec
