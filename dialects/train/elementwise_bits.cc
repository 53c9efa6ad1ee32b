// The elementwise ops that move bits: shifts and the bitcast.

#include <algorithm>

#include "dialects/train/arithmetic.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/verification.h"
#include "llvm/Support/MathExtras.h"

namespace stepc::train {

using namespace mlir;

namespace {

/// `arith`'s shifts are poison from the width on, so they see at most the width less 1.
template <typename Shift>
Value buildBoundedShift(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  Value last = integerConstant(builder, type, laneWidth(type) - 1);
  return builder.create<Shift>(operands[0], builder.create<arith::MinUIOp>(operands[1], last));
}

template <typename Shift>
Value buildZeroFillingShift(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  Value width = integerConstant(builder, type, laneWidth(type));
  Value fits = builder.create<arith::CmpIOp>(arith::CmpIPredicate::ult, operands[1], width);
  Value shifted = buildBoundedShift<Shift>(builder, type, operands);
  return builder.create<arith::SelectOp>(fits, shifted, integerConstant(builder, type, 0));
}

/// Another element type, in the lanes of `type`.
Type inLanesOf(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? Type(vector.clone(element)) : element;
}

Value buildBitsOfHalf(ImplicitLocOpBuilder& builder, Type type, Type half, Value wide) {
  if (half.isF16()) {
    Value narrow = builder.create<arith::TruncFOp>(inLanesOf(type, half), wide);
    return builder.create<arith::BitcastOp>(type, narrow);
  }
  Type word = inLanesOf(type, builder.getI32Type());
  Value bits = builder.create<arith::BitcastOp>(word, wide);
  bits = builder.create<arith::ShRUIOp>(bits, integerConstant(builder, word, 16));
  return builder.create<arith::TruncIOp>(type, bits);
}

}  // namespace

// train.shift_left

Tensors ShiftLeftOp::evaluate(Operands operands, const EvaluationContext&) {
  unsigned width = laneWidth(getType());
  return mapBinary(operands, nullptr, [&](uint64_t bits, uint64_t count) {
    return count < width ? bits << count : 0;
  });
}

Value ShiftLeftOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildZeroFillingShift<arith::ShLIOp>(builder, type, operands);
}

// train.shift_right

Tensors ShiftRightOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, nullptr, [](int64_t bits, uint64_t count) -> uint64_t {
    return bits >> std::min<uint64_t>(count, 63);
  });
}

Value ShiftRightOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildBoundedShift<arith::ShRSIOp>(builder, type, operands);
}

// train.shift_right_logical

Tensors ShiftRightLogicalOp::evaluate(Operands operands, const EvaluationContext&) {
  unsigned width = laneWidth(getType());
  return mapBinary(operands, nullptr, [&](uint64_t bits, uint64_t count) {
    return count < width ? (bits & llvm::maxUIntN(width)) >> count : 0;
  });
}

Value ShiftRightLogicalOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type,
                                           ValueRange operands) {
  return buildZeroFillingShift<arith::ShRUIOp>(builder, type, operands);
}

// train.bitcast

LogicalResult BitcastOp::verify() {
  Type from = getInput().getType();
  if (laneWidth(from) != laneWidth(getType()) || hasFloats(from) == hasFloats(getType())) {
    return emitOpError() << "needs a float and an integer of one width, not " << from << " and "
                         << getType();
  }
  return verifyPointwise(*this);
}

Tensors BitcastOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  return single(
      HostTensor::fromBytes(input.shape(), getElementTypeOrSelf(getResult()), input.toBytes()));
}

Value BitcastOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  Value input = operands[0];
  if (laneWidth(type) == laneWidth(input.getType()))
    return builder.create<arith::BitcastOp>(type, input);
  if (!hasFloats(type))
    return buildBitsOfHalf(builder, type, getElementTypeOrSelf(getInput()), input);
  Type half = inLanesOf(type, getElementTypeOrSelf(getResult()));
  Value narrow = builder.create<arith::BitcastOp>(half, input);
  return builder.create<arith::ExtFOp>(type, narrow);
}

}  // namespace stepc::train
