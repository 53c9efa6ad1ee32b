#include "dialects/exec/attention_ops.h"

#include "dialects/exec/verification.h"
#include "dialects/train/attention.h"
#include "dialects/train/syntax.h"

namespace stepc::exec {

using namespace mlir;
using train::parseNumber, train::printNumber;

namespace {

/// `written` counts the operands at the end that the command writes.
LogicalResult verifyCommand(const train::Attention& attention, unsigned written) {
  Operation* op = attention.op;
  if (!attention.canBeBlocked())
    return op->emitOpError("needs f32, f16 or bf16, and some elements");
  if (attention.mask && shapeOf(attention.mask).take_back() != ArrayRef(attention.keyCount())) {
    return op->emitOpError("needs a mask with an element for each key");
  }
  Type i64 = IntegerType::get(op->getContext(), 64);
  return success(
      succeeded(train::verifyType(op, "random key", attention.randomKey, {}, i64)) &&
      succeeded(verifyLayouts(op)) &&
      succeeded(verifyWritten(MutableOperandRange(op, op->getNumOperands() - written, written))));
}

}  // namespace

LogicalResult AttentionOp::verify() {
  train::Attention attention(*this);
  return success(succeeded(attention.verify(getOutput())) &&
                 succeeded(verifyCommand(attention, 1)));
}

LogicalResult AttentionGradOp::verify() {
  train::Attention attention(*this);
  return success(succeeded(attention.verifyBackward(getOutput(), getOutputGradient(),
                                                    getOperands().take_back(3))) &&
                 succeeded(verifyCommand(attention, 3)));
}

}  // namespace stepc::exec

#define GET_OP_CLASSES
#include "dialects/exec/attention_ops.cc.inc"
