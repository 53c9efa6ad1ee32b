#include "dialects/exec/verification.h"

#include "dialects/exec/place.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc::exec {

using namespace mlir;

namespace {

/// Whether two operands of one command may be the same memory.
bool mayShareMemory(OpOperand& other, const Place& written) {
  auto launch = dyn_cast<LaunchOp>(other.getOwner());
  return launch && other.getOperandNumber() < launch.getInputs().size() &&
         isReadInPlace(other, written);
}

/// `neighbours` are the command's operands in the same buffer.
LogicalResult verifyWrittenAmong(OpOperand& operand, const Place& place,
                                 ArrayRef<OpOperand*> neighbours) {
  Operation* op = operand.getOwner();
  auto fail = [&] { return op->emitOpError() << "writes operand " << operand.getOperandNumber(); };
  if (!isWritable(place.buffer)) {
    InFlightDiagnostic error = fail() << ", which is read-only";
    error.attachNote(place.buffer.getLoc()) << "its buffer is here";
    return error;
  }
  if (!place.layout.isInjective()) return fail() << ", whose elements overlap each other";
  for (OpOperand* other : neighbours) {
    if (other != &operand && place.mayOverlap(placeOf(other->get())) &&
        !mayShareMemory(*other, place)) {
      return fail() << ", which overlaps operand " << other->getOperandNumber();
    }
  }
  return success();
}

}  // namespace

LogicalResult verifyLayouts(Operation* op) {
  for (OpOperand& operand : op->getOpOperands()) {
    Layout layout = placeOf(operand.get()).layout;
    if (acceptsLayout(operand, layout)) continue;
    return op->emitOpError() << "cannot work on operand " << operand.getOperandNumber()
                             << ", whose strides are [" << layout.strides() << "]";
  }
  return success();
}

LogicalResult verifyWritten(const MutableOperandRange& written) {
  llvm::SmallDenseMap<Value, SmallVector<OpOperand*, 2>, 8> byBuffer;
  for (OpOperand& operand : written.getOwner()->getOpOperands()) {
    byBuffer[bufferOf(operand.get())].push_back(&operand);
  }
  for (OpOperand& operand : written) {
    Place place = placeOf(operand.get());
    if (failed(verifyWrittenAmong(operand, place, byBuffer[place.buffer]))) return failure();
  }
  return success();
}

LogicalResult verifyOneElementType(Operation* op, ValueRange views) {
  for (Value view : views) {
    if (getElementTypeOrSelf(view) == getElementTypeOrSelf(views.front())) continue;
    return op->emitOpError() << "mixes the element types of " << views.front().getType() << " and "
                             << view.getType();
  }
  return success();
}

}  // namespace stepc::exec
