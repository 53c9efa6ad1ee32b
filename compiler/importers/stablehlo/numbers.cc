#include "compiler/importers/stablehlo/numbers.h"

#include <cmath>

#include "dialects/train/reference.h"
#include "llvm/Support/MathExtras.h"
#include "mlir/IR/Matchers.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

Expr topBitLike(Expr like) { return bitsLike(like, uint64_t{1} << (widthOf(like) - 1)); }

/// A signed type that holds every unsigned integer of a width below 64.
Type roomFor(unsigned width, Builder& builder) {
  return builder.getIntegerType(width < 32 ? 32 : 64);
}

Expr zeroExtend(Expr input, Type type) {
  Expr wide = cast(input, type);
  return wide & bitsLike(wide, llvm::maxUIntN(widthOf(input)));
}

Expr unsignedToFloat(Expr input, Type type) {
  unsigned width = widthOf(input);
  if (width < 64) return cast(zeroExtend(input, roomFor(width, input.builder())), type);
  // The last bit is kept, since it decides what would otherwise be a tie.
  Expr half = shiftRightLogical(input, 1) | (input & bitsLike(input, 1));
  return select(compare(Comparison::Lt, input, 0.0), cast(half, type) * 2.0, cast(input, type));
}

Expr floatToUnsigned(Expr input, Type type) {
  unsigned width = type.getIntOrFloatBitWidth();
  Expr whole = cast(input, roomFor(width, input.builder()));
  whole = max(whole, bitsLike(whole, 0));
  if (width < 64) return cast(min(whole, bitsLike(whole, llvm::maxUIntN(width))), type);
  constexpr double kTopBit = 0x1p63;
  Expr wide = widen(input);
  return select(compare(Comparison::Ge, wide, kTopBit), flipTopBit(cast(wide - kTopBit, type)),
                whole);
}

bool mayBeZero(Expr input) {
  APFloat value(0.0);
  return !matchPattern(input.value(), m_ConstantFloat(&value)) || value.isZero();
}

/// The train ops give either operand of a tie, which matters only for two zeros.
Expr unlessZeros(Expr extreme, Expr lhs, Expr rhs, function_ref<Expr()> ofZeros) {
  if (!isa<FloatType>(lhs.elementType()) || !mayBeZero(lhs) || !mayBeZero(rhs)) return extreme;
  return select(compare(Comparison::Eq, lhs, 0.0) & compare(Comparison::Eq, rhs, 0.0), ofZeros(),
                extreme);
}

}  // namespace

Type signless(Type element) {
  if (!element.isUnsignedInteger()) return element;
  return IntegerType::get(element.getContext(), element.getIntOrFloatBitWidth());
}

unsigned widthOf(Expr input) { return input.elementType().getIntOrFloatBitWidth(); }

Expr bitsLike(Expr like, uint64_t bits) {
  HostTensor scalar({}, like.elementType());
  scalar.setInteger(0, static_cast<int64_t>(bits));
  return train::constant(like.builder(), scalar);
}

Expr shiftLeft(Expr input, unsigned count) {
  return binary<train::ShiftLeftOp>(input, bitsLike(input, count));
}

Expr shiftRightLogical(Expr input, unsigned count) {
  return binary<train::ShiftRightLogicalOp>(input, bitsLike(input, count));
}

Expr reinterpret(Expr input, Type type) {
  if (input.elementType() == type) return input;
  if (isa<FloatType>(type)) input = bitsOf(input);
  return train::make<train::BitcastOp>(input.builder(), input.shape(), type, input);
}

Expr bitsOf(Expr input) {
  return reinterpret(input, input.builder().getIntegerType(widthOf(input)));
}

Expr flipTopBit(Expr input) { return binary<train::XorOp>(input, topBitLike(input)); }

Expr orderKeys(Expr input, Type element) {
  if (element.isUnsignedInteger()) return flipTopBit(input);
  if (!isa<FloatType>(element)) return input;
  Expr bits = bitsOf(input);
  Expr signs = binary<train::ShiftRightOp>(bits, bitsLike(bits, widthOf(bits) - 1));
  return binary<train::XorOp>(bits, shiftRightLogical(signs, 1));
}

Expr convert(Expr input, Type from, Type to) {
  if (from.isUnsignedInteger()) {
    if (isa<FloatType>(to)) return unsignedToFloat(input, to);
    if (to.getIntOrFloatBitWidth() > widthOf(input)) return zeroExtend(input, signless(to));
  }
  if (isa<FloatType>(from) && to.isUnsignedInteger()) return floatToUnsigned(input, signless(to));
  return cast(input, signless(to));
}

Expr toIndices(Expr input, Type element) {
  Expr indices = convert(input, element, input.builder().getI64Type());
  if (widthOf(input) < 64) return indices;
  Expr beyond = bitsLike(indices, 2 * kMaxElements);
  return max(minimum(indices, beyond, element), -beyond);
}

Expr add(Expr lhs, Expr rhs) { return widthOf(lhs) == 1 ? lhs | rhs : lhs + rhs; }

Expr multiply(Expr lhs, Expr rhs) { return widthOf(lhs) == 1 ? lhs & rhs : lhs * rhs; }

Expr maximum(Expr lhs, Expr rhs, Type element) {
  if (element.isInteger(1)) return lhs | rhs;
  if (element.isUnsignedInteger()) return flipTopBit(max(flipTopBit(lhs), flipTopBit(rhs)));
  return unlessZeros(max(lhs, rhs), lhs, rhs, [&] { return lhs + rhs; });
}

Expr minimum(Expr lhs, Expr rhs, Type element) {
  if (element.isInteger(1)) return lhs & rhs;
  if (element.isUnsignedInteger()) return flipTopBit(min(flipTopBit(lhs), flipTopBit(rhs)));
  return unlessZeros(min(lhs, rhs), lhs, rhs, [&] { return -(-lhs - rhs); });
}

Expr divideUnsigned(Expr dividend, Expr divisor) {
  // Half the dividend is not negative, and twice its quotient falls short by at most 1.
  Expr estimate = shiftLeft(shiftRightLogical(dividend, 1) / divisor, 1);
  estimate = select(compare(Comparison::Lt, divisor, 0.0), 0.0, estimate);
  Expr fitsAgain =
      compare(Comparison::Ge, flipTopBit(dividend - estimate * divisor), flipTopBit(divisor));
  return estimate + castLike(fitsAgain, estimate);
}

Expr copySign(Expr magnitude, Expr sign) {
  Expr positive = train::apply<train::AbsOp>(magnitude);
  return select(compare(Comparison::Lt, bitsOf(sign), 0.0), -positive, positive);
}

}  // namespace stepc::stablehlo
