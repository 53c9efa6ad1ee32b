#include "dialects/train/collective_ops.h"

#include <algorithm>
#include <utility>

#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/verification.h"

#define GET_OP_CLASSES
#include "dialects/train/collective_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerCollectiveOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/collective_ops.cc.inc"
      >();
}

// train.allreduce

LogicalResult AllreduceOp::verify() { return verifyMeshAxis(*this, getAxis()); }

// train.reduce_scatter, train.all_gather and train.shard

namespace {

/// The `size` elements of `whole` from `start` on, which may lie past its end.
HostTensor paddedRange(const HostTensor& whole, int64_t start, int64_t size) {
  HostTensor piece(size, whole.elementType());
  for (int64_t i = 0; i < std::min(size, whole.size() - start); ++i) {
    piece.copyElement(i, whole, start + i);
  }
  return piece;
}

}  // namespace

HostTensor pieceOf(const HostTensor& whole, int64_t index, int64_t ranks) {
  int64_t size = pieceSize(whole.size(), ranks);
  return paddedRange(whole, index * size, size);
}

HostTensor joinPieces(ArrayRef<HostTensor> pieces, ArrayRef<int64_t> shape) {
  HostTensor whole(shape, pieces.front().elementType());
  int64_t size = pieces.front().size();
  for (int64_t i = 0; i < whole.size(); ++i) whole.copyElement(i, pieces[i / size], i % size);
  return whole;
}

LogicalResult verifyPieces(Operation* op, ValueRange wholes, ValueRange pieces, StringRef axis) {
  if (failed(verifyMeshAxis(op, axis))) return failure();
  if (wholes.empty() || wholes.size() != pieces.size()) {
    return op->emitOpError() << "needs at least one tensor and a piece for each, but has "
                             << wholes.size() << " tensors and " << pieces.size() << " pieces";
  }
  if (failed(verifySameElements(op, wholes))) return failure();
  int64_t ranks = axisSize(op, axis).value_or(1);
  for (auto [whole, piece] : llvm::zip_equal(wholes, pieces)) {
    if (failed(verifyType(op, "piece", piece, pieceSize(elementCount(whole), ranks),
                          getElementTypeOrSelf(whole)))) {
      return failure();
    }
  }
  return success();
}

LogicalResult ReduceScatterOp::verify() {
  return verifyPieces(*this, getWholes(), getPieces(), getAxis());
}

LogicalResult AllGatherOp::verify() {
  return verifyPieces(*this, getWholes(), getPieces(), getAxis());
}

LogicalResult ShardOp::verify() {
  return verifyPieces(*this, (*this)->getOperands(), (*this)->getResults(), getAxis());
}

Tensors ShardOp::evaluate(Operands operands, const EvaluationContext& context) {
  int64_t size = elementCount(getPiece());
  return single(paddedRange(operands[0], context.axisIndex(getAxis()) * size, size));
}

// train.send and train.receive

LogicalResult verifyPeer(Operation* op, int64_t peer, StringRef axis) {
  if (failed(verifyMeshAxis(op, axis))) return failure();
  int64_t size = axisSize(op, axis).value_or(1);
  if (peer >= 0 && peer < size) return success();
  return op->emitOpError() << "names the peer " << peer << ", but the axis \"" << axis
                           << "\" has size " << size;
}

namespace {

LogicalResult verifyMessage(Operation* op, int64_t peer, StringRef axis) {
  auto step = op->getParentOfType<StepOp>();
  if (step && axis == kStageAxis && step.getStage() == peer) {
    return op->emitOpError() << "names its own stage, " << peer << ", as the peer";
  }
  return verifyPeer(op, peer, axis);
}

}  // namespace

LogicalResult SendOp::verify() { return verifyMessage(*this, getPeer(), getAxis()); }

LogicalResult ReceiveOp::verify() { return verifyMessage(*this, getPeer(), getAxis()); }

// train.axis_index

LogicalResult AxisIndexOp::verify() { return verifyMeshAxis(*this, getAxis()); }

Tensors AxisIndexOp::evaluate(Operands, const EvaluationContext& context) {
  HostTensor result = zerosLike(getResult());
  result.setInteger(0, context.axisIndex(getAxis()));
  return single(std::move(result));
}

// train.coalesce_tensor

LogicalResult CoalesceTensorOp::verify() {
  int64_t size = elementCount(getBucket());
  if (failed(verifySameElements(*this)) ||
      failed(verifyType(*this, "bucket", getBucket(), size, getType().getElementType()))) {
    return failure();
  }
  if (getOffsets().size() != getInputs().size()) {
    return emitOpError() << "has " << getInputs().size() << " inputs but " << getOffsets().size()
                         << " offsets";
  }
  int64_t end = 0;
  for (auto [i, input, offset] : llvm::enumerate(getInputs(), getOffsets())) {
    if (offset < end || offset > size - elementCount(input)) {
      return emitOpError() << "input " << i << " has " << elementCount(input) << " elements at "
                           << offset << ", which do not lie in [" << end << ", " << size << ")";
    }
    end = offset + elementCount(input);
  }
  return success();
}

Tensors CoalesceTensorOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor bucket = zerosLike(getBucket());
  for (auto [input, offset] : llvm::zip_equal(operands, getOffsets())) {
    bucket.write(Layout::dense(input.shape(), offset), input);
  }
  return single(std::move(bucket));
}

}  // namespace stepc::train
