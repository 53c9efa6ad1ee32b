// Arithmetic, comparisons, choices and conversions.

#include <cmath>

#include "compiler/importers/stablehlo/pointwise.h"
#include "llvm/ADT/StringExtras.h"
#include "mlir/IR/Matchers.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::apply;

namespace {

Expr divide(Expr lhs, Expr rhs, Type element) {
  return element.isUnsignedInteger() ? divideUnsigned(lhs, rhs) : lhs / rhs;
}

Expr remainder(Expr lhs, Expr rhs, Type element) {
  if (element.isUnsignedInteger()) return lhs - divideUnsigned(lhs, rhs) * rhs;
  return binary<train::RemOp>(lhs, rhs);
}

Expr integerPower(Expr base, Expr exponent, Type element) {
  Expr power = bitsLike(base, 1);
  Expr square = base;
  for (unsigned bit = 0; bit < widthOf(base); ++bit) {
    Expr isSet = compare(Comparison::Ne, exponent & bitsLike(exponent, uint64_t{1} << bit), 0.0);
    power = power * select(isSet, square, 1.0);
    square = square * square;
  }
  if (element.isUnsignedInteger()) return power;
  Expr isFraction = compare(Comparison::Lt, exponent, 0.0) &
                    compare(Comparison::Ne, apply<train::AbsOp>(base), 1.0);
  return select(isFraction, 0.0, power);
}

Expr power(Expr base, Expr exponent, Type element) {
  if (!isa<FloatType>(element)) return integerPower(base, exponent, element);
  // `train.pow` may become a square root, which unlike a power minds the sign of 0 and infinity.
  APFloat known(0.0);
  if (matchPattern(exponent.value(), m_ConstantFloat(&known)) && !known.isInteger())
    base = select(compare(Comparison::Eq, base, -HUGE_VAL), HUGE_VAL, base + 0.0);
  return pow(base, exponent);
}

/// Zeros and NaN stay as they are.
Expr sign(Expr x) {
  return select(compare(Comparison::Gt, x, 0.0), 1.0,
                select(compare(Comparison::Lt, x, 0.0), -1.0, x));
}

Expr roundAwayFromZero(Expr x) {
  Expr even = apply<train::RoundOp>(x);
  Expr isTie = compare(Comparison::Eq, apply<train::AbsOp>(x - even), 0.5);
  return select(isTie, x + sign(x) * 0.5, even);
}

Exprs convertCompare(SourceOp& op) {
  std::optional<Comparison> comparison =
      train::symbolizeComparison(op.keyword("comparison_direction").lower());
  StringRef order = op.keyword("compare_type");
  op.expect(comparison.has_value(), "comparison_direction is unknown");
  if (!expectUniformOperands(op, kAnySort)) return {};
  Type element = op.operandType(0).getElementType();
  bool isFloat = isa<FloatType>(element);
  bool isTotal = order == "TOTALORDER";
  StringRef natural = isFloat ? "FLOAT" : sortOf(element) == kSigned ? "SIGNED" : "UNSIGNED";
  if (!op.expect(order.empty() || order == "NOTYPE" || order == natural || (isFloat && isTotal),
                 "compare_type does not suit its operands")) {
    return {};
  }
  return applyPointwise(op, [&](ArrayRef<Expr> x) {
    if (isFloat && !isTotal) return compare(*comparison, x[0], x[1]);
    return compare(*comparison, orderKeys(x[0], element), orderKeys(x[1], element));
  });
}

Exprs convertSelect(SourceOp& op) {
  op.expect(op.operandType(0).getElementType().isInteger(1), "its condition must be boolean");
  if (!op.expect(op.operandType(1) == op.resultType() && op.operandType(2) == op.resultType(),
                 "its choices must have the result's type")) {
    return {};
  }
  return applyPointwise(op, [](ArrayRef<Expr> x) { return select(x[0], x[1], x[2]); });
}

Exprs convertClamp(SourceOp& op) {
  Type element = op.resultType().getElementType();
  auto fits = [&](Type type) { return getElementTypeOrSelf(type) == element; };
  if (!op.expect(op.operandType(1) == op.resultType() && llvm::all_of(op->getOperandTypes(), fits),
                 "its operands differ in type")) {
    return {};
  }
  return applyPointwise(
      op, [&](ArrayRef<Expr> x) { return minimum(maximum(x[1], x[0], element), x[2], element); });
}

Exprs convertConvert(SourceOp& op) {
  if (!expectUniformOperands(op, kAnySort)) return {};
  return applyPointwise(op, [&](ArrayRef<Expr> x) {
    return convert(x[0], op.operandType(0).getElementType(), op.resultType().getElementType());
  });
}

}  // namespace

void addElementwiseRules(Rules& rules) {
  rules.insert({
      {"stablehlo.add", binaryRule(kAnySort, add)},
      {"stablehlo.subtract", binaryRule(kNumbers, binary<train::SubOp>)},
      {"stablehlo.multiply", binaryRule(kAnySort, multiply)},
      {"stablehlo.divide", binaryRule(kNumbers, divide)},
      {"stablehlo.remainder", binaryRule(kNumbers, remainder)},
      {"stablehlo.power", binaryRule(kNumbers, power)},
      {"stablehlo.maximum", binaryRule(kAnySort, maximum)},
      {"stablehlo.minimum", binaryRule(kAnySort, minimum)},
      {"stablehlo.negate", unaryRule(kNumbers, apply<train::NegOp>)},
      {"stablehlo.abs", unaryRule(kSignedNumbers, apply<train::AbsOp>)},
      {"stablehlo.sign", unaryRule(kSignedNumbers, sign)},
      {"stablehlo.floor", unaryRule(kFloats, apply<train::FloorOp>)},
      {"stablehlo.ceil", unaryRule(kFloats, [](Expr x) { return -apply<train::FloorOp>(-x); })},
      {"stablehlo.round_nearest_even", unaryRule(kFloats, apply<train::RoundOp>)},
      {"stablehlo.round_nearest_afz", unaryRule(kFloats, roundAwayFromZero)},
      {"stablehlo.is_finite", unaryRule(kFloats, train::isFinite)},
      {"chlo.square", unaryRule(kNumbers, [](Expr x) { return x * x; })},
      {"stablehlo.compare", {2, convertCompare, Rule::kPointwise}},
      {"stablehlo.select", {3, convertSelect, Rule::kPointwise}},
      {"stablehlo.clamp", {3, convertClamp, Rule::kPointwise}},
      {"stablehlo.convert", {1, convertConvert, Rule::kPointwise}},
  });
}

}  // namespace stepc::stablehlo
