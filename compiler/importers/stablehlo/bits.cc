// The ops on the bits of integers and floats.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/pointwise.h"
#include "llvm/Support/MathExtras.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// Adds neighbouring fields of 1, 2, 4... bits.
Expr countOnes(Expr x) {
  for (unsigned field = 1; field < widthOf(x); field *= 2) {
    Expr everyOther = bitsLike(x, ~uint64_t{0} / ((uint64_t{1} << field) + 1));
    x = (x & everyOther) + (shiftRightLogical(x, field) & everyOther);
  }
  return x;
}

Expr countLeadingZeros(Expr x) {
  for (unsigned count = 1; count < widthOf(x); count *= 2) x = x | shiftRightLogical(x, count);
  return countOnes(train::apply<train::NotOp>(x));
}

Expr nextAfter(Expr from, Expr to) {
  Expr bits = bitsOf(from);
  Expr grows = compare(Comparison::Eq, compare(Comparison::Lt, from, to),
                       compare(Comparison::Gt, from, 0.0));
  Expr signOfTarget = bitsOf(to) & flipTopBit(bitsLike(bits, 0));
  Expr next = select(compare(Comparison::Eq, from, 0.0), signOfTarget + 1.0,
                     select(grows, bits + 1.0, bits - 1.0));
  Expr moved = select(compare(Comparison::Eq, from, to), to, reinterpret(next, to.elementType()));
  return select(isNaN(from) | isNaN(to), from + to, moved);
}

/// Rounds to nearest even, and has no subnormal numbers if the exponent is narrowed.
Expr reducePrecision(Expr x, int64_t exponentBits, int64_t mantissaBits) {
  auto type = llvm::cast<FloatType>(x.elementType());
  unsigned mantissa = type.getFPMantissaWidth() - 1;
  unsigned exponent = type.getWidth() - mantissa - 1;
  if (exponentBits >= exponent && mantissaBits >= mantissa) return x;
  Expr bits = bitsOf(x);
  auto number = [&](uint64_t value) { return bitsLike(bits, value); };
  if (mantissaBits < mantissa) {
    unsigned dropped = mantissa - mantissaBits;
    Expr isOdd = shiftRightLogical(bits, dropped) & number(1);
    bits = bits + number((uint64_t{1} << (dropped - 1)) - 1) + isOdd;
    bits = bits & number(~uint64_t{0} << dropped);
  }
  if (exponentBits < exponent) {
    int64_t bias = llvm::maxIntN(exponent);
    int64_t range = llvm::maxIntN(exponentBits);
    Expr infinity = number(llvm::maxUIntN(exponent) << mantissa);
    Expr scale = shiftRightLogical(bits & infinity, mantissa);
    Expr zero = bits & flipTopBit(number(0));
    bits = select(compare(Comparison::Gt, scale, number(bias + range)), zero | infinity, bits);
    bits = select(compare(Comparison::Le, scale, number(bias - range)), zero, bits);
  }
  return select(isNaN(x), x, reinterpret(bits, type));
}

Exprs convertReducePrecision(SourceOp& op) {
  int64_t exponentBits = op.integer("exponent_bits");
  int64_t mantissaBits = op.integer("mantissa_bits");
  op.expect(exponentBits >= 1 && mantissaBits >= 0, "it has too few bits");
  if (!expectUniformOperands(op, kFloats)) return {};
  return applyPointwise(
      op, [&](ArrayRef<Expr> x) { return reducePrecision(x[0], exponentBits, mantissaBits); });
}

/// Where each of the narrow parts of a wide integer starts, with the least significant first.
Expr partOffsets(Expr wide, int64_t partWidth) {
  Expr parts = train::iota(wide.builder(), widthOf(wide) / partWidth);
  return castLike(parts * static_cast<double>(partWidth), wide);
}

Exprs convertBitcast(SourceOp& op) {
  RankedTensorType from = op.operandType(0);
  RankedTensorType to = op.resultType();
  Type element = signless(to.getElementType());
  int64_t fromWidth = from.getElementTypeBitWidth();
  int64_t toWidth = to.getElementTypeBitWidth();
  if (fromWidth == toWidth) {
    if (!expectUniformOperands(op, kAnySort)) return {};
    return applyPointwise(op, [&](ArrayRef<Expr> x) { return reinterpret(x[0], element); });
  }
  if (fromWidth == 1 || toWidth == 1) return op.refuse("is not supported on booleans");
  auto [narrow, wide] = fromWidth < toWidth ? std::pair(from, to) : std::pair(to, from);
  int64_t parts = wide.getElementTypeBitWidth() / narrow.getElementTypeBitWidth();
  if (!op.expect(narrow.getShape() == ArrayRef(chain({wide.getShape(), parts})),
                 "the narrower type needs one more axis, for the parts of the wider")) {
    return {};
  }
  Expr bits = bitsOf(op.operand(0));
  Type integers = op.builder().getIntegerType(toWidth);
  if (narrow == to) {
    bits = reshape(bits, chain({from.getShape(), 1}));
    bits = cast(binary<train::ShiftRightOp>(bits, partOffsets(bits, toWidth)), integers);
  } else {
    bits = convert(bits, op.builder().getIntegerType(fromWidth, /*isSigned=*/false), integers);
    bits = sum(binary<train::ShiftLeftOp>(bits, partOffsets(bits, fromWidth)), to.getRank());
  }
  return {reinterpret(reshape(bits, to.getShape()), element)};
}

}  // namespace

void addBitRules(Rules& rules) {
  rules.insert({
      {"stablehlo.and", binaryRule(kBits, binary<train::AndOp>)},
      {"stablehlo.or", binaryRule(kBits, binary<train::OrOp>)},
      {"stablehlo.xor", binaryRule(kBits, binary<train::XorOp>)},
      {"stablehlo.not", unaryRule(kBits, train::apply<train::NotOp>)},
      {"stablehlo.shift_left", binaryRule(kIntegers, binary<train::ShiftLeftOp>)},
      {"stablehlo.shift_right_arithmetic", binaryRule(kIntegers, binary<train::ShiftRightOp>)},
      {"stablehlo.shift_right_logical", binaryRule(kIntegers, binary<train::ShiftRightLogicalOp>)},
      {"stablehlo.popcnt", unaryRule(kIntegers, countOnes)},
      {"stablehlo.count_leading_zeros", unaryRule(kIntegers, countLeadingZeros)},
      {"chlo.next_after", binaryRule(kFloats, nextAfter)},
      {"stablehlo.reduce_precision", {1, convertReducePrecision, Rule::kPointwise}},
      {"stablehlo.bitcast_convert", {1, convertBitcast, Rule::kPointwise}},
  });
}

}  // namespace stepc::stablehlo
