#include "dialects/train/elementwise_ops.h"

#include <cmath>
#include <cstdlib>
#include <functional>

#include "dialects/train/arithmetic.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#define GET_OP_CLASSES
#include "dialects/train/elementwise_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerElementwiseOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/elementwise_ops.cc.inc"
      >();
}

namespace {

template <typename FloatOp, typename IntegerOp>
Value buildEither(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  if (hasFloats(type)) return builder.create<FloatOp>(operands[0], operands[1]);
  return builder.create<IntegerOp>(operands[0], operands[1]);
}

Tensors combineOperands(Reduction reduction, Operands operands) {
  return mapBinary(
      operands, [&](double a, double b) { return combineReals(reduction, a, b); },
      [&](uint64_t a, uint64_t b) { return combineIntegers(reduction, a, b); });
}

/// `kept`, if it has the op's type and the op's other operand is the constant `identity`. The sign
/// of a floating-point zero counts.
Value foldIdentity(Operation* op, Value kept, Attribute other, double identity) {
  std::optional<HostTensor> value = splatValue(other);
  if (!value || value->real(0) != identity) return {};
  if (value->isFloat() && std::signbit(value->real(0)) != std::signbit(identity)) return {};
  return kept.getType() == op->getResult(0).getType() ? kept : Value();
}

/// An integer divisor, with 1 in place of the two values that could trap.
struct SafeDivisor {
  SafeDivisor(ImplicitLocOpBuilder& builder, Value divisor) {
    auto number = [&](int64_t value) { return integerConstant(builder, divisor.getType(), value); };
    isZero = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, divisor, number(0));
    isMinusOne = builder.create<arith::CmpIOp>(arith::CmpIPredicate::eq, divisor, number(-1));
    Value traps = builder.create<arith::OrIOp>(isZero, isMinusOne);
    value = builder.create<arith::SelectOp>(traps, number(1), divisor);
  }

  Value isZero;
  Value isMinusOne;
  Value value;
};

Value buildIntegerNegation(ImplicitLocOpBuilder& builder, Value input) {
  return builder.create<arith::SubIOp>(integerConstant(builder, input.getType(), 0), input);
}

/// The gradients of max or min. An operand loses if it compares so with the other.
Values shareBetweenWinners(Comparison loses, Expr lhs, Expr rhs, Expr gradient) {
  Expr share = select(compare(Comparison::Eq, lhs, rhs), gradient * 0.5, gradient);
  return {select(compare(loses, lhs, rhs), 0.0, share),
          select(compare(loses, rhs, lhs), 0.0, share)};
}

/// `base` to a small whole power.
Expr wholePower(Expr base, int exponent) {
  if (exponent < 0) return 1.0 / wholePower(base, -exponent);
  if (exponent == 0) return scalarLike(base, 1);
  if (exponent == 1) return base;
  Expr half = wholePower(base, exponent / 2);
  return exponent % 2 == 0 ? half * half : half * half * base;
}

}  // namespace

// train.constant

LogicalResult ConstantOp::verify() {
  if (!isa<DenseIntOrFPElementsAttr, FloatAttr, IntegerAttr>(getValue())) {
    return emitOpError() << "must hold dense elements or a number, not " << getValue();
  }
  return verifyPointwise(*this);
}

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

Tensors ConstantOp::evaluate(Operands, const EvaluationContext&) {
  auto elements = dyn_cast<DenseElementsAttr>(getValue());
  return single(elements ? HostTensor::fromElements(elements) : *splatValue(getValue()));
}

// train.add

OpFoldResult AddOp::fold(FoldAdaptor constants) {
  // Adding 0.0 would turn -0.0 into 0.0.
  if (Value kept = foldIdentity(*this, getLhs(), constants.getRhs(), -0.0)) return kept;
  return foldIdentity(*this, getRhs(), constants.getLhs(), -0.0);
}

Tensors AddOp::evaluate(Operands operands, const EvaluationContext&) {
  return combineOperands(Reduction::Sum, operands);
}

Values AddOp::buildGradients(ImplicitLocOpBuilder&, ValueRange gradients) {
  return {gradients[0], gradients[0]};
}

Value AddOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildEither<arith::AddFOp, arith::AddIOp>(builder, type, operands);
}

// train.sub

OpFoldResult SubOp::fold(FoldAdaptor constants) {
  return foldIdentity(*this, getLhs(), constants.getRhs(), 0.0);
}

Tensors SubOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, std::minus<double>(), std::minus<uint64_t>());
}

Values SubOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {gradients[0], -Expr(builder, gradients[0])};
}

Value SubOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildEither<arith::SubFOp, arith::SubIOp>(builder, type, operands);
}

// train.mul

OpFoldResult MulOp::fold(FoldAdaptor constants) {
  if (Value kept = foldIdentity(*this, getLhs(), constants.getRhs(), 1)) return kept;
  return foldIdentity(*this, getRhs(), constants.getLhs(), 1);
}

Tensors MulOp::evaluate(Operands operands, const EvaluationContext&) {
  return combineOperands(Reduction::Product, operands);
}

Values MulOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [a, b, dy] = exprs(builder, getLhs(), getRhs(), gradients[0]);
  return {dy * b, dy * a};
}

Value MulOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildEither<arith::MulFOp, arith::MulIOp>(builder, type, operands);
}

// train.div

Tensors DivOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, std::divides<double>(), [](int64_t a, int64_t b) -> uint64_t {
    if (b == 0) return -1;
    return b == -1 ? -static_cast<uint64_t>(a) : a / b;
  });
}

Values DivOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [b, y, dy] = exprs(builder, getRhs(), getResult(), gradients[0]);
  Expr da = dy / b;
  return {da, -(da * y)};
}

Value DivOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  if (hasFloats(type)) return builder.create<arith::DivFOp>(operands[0], operands[1]);
  SafeDivisor divisor(builder, operands[1]);
  Value quotient = builder.create<arith::DivSIOp>(operands[0], divisor.value);
  quotient = builder.create<arith::SelectOp>(divisor.isMinusOne,
                                             buildIntegerNegation(builder, quotient), quotient);
  return builder.create<arith::SelectOp>(divisor.isZero, integerConstant(builder, type, -1),
                                         quotient);
}

// train.rem

Tensors RemOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(
      operands, [](double a, double b) { return std::fmod(a, b); },
      [](int64_t a, int64_t b) -> uint64_t {
        if (b == 0) return a;
        return b == -1 ? 0 : a % b;
      });
}

Values RemOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [a, b, y, dy] = exprs(builder, getLhs(), getRhs(), getResult(), gradients[0]);
  return {dy, dy * apply<RoundOp>((y - a) / b)};
}

Value RemOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  if (hasFloats(type)) return builder.create<arith::RemFOp>(operands[0], operands[1]);
  SafeDivisor divisor(builder, operands[1]);
  Value remainder = builder.create<arith::RemSIOp>(operands[0], divisor.value);
  return builder.create<arith::SelectOp>(divisor.isZero, operands[0], remainder);
}

// train.max

Tensors MaxOp::evaluate(Operands operands, const EvaluationContext&) {
  return combineOperands(Reduction::Max, operands);
}

Values MaxOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [a, b, dy] = exprs(builder, getLhs(), getRhs(), gradients[0]);
  return shareBetweenWinners(Comparison::Lt, a, b, dy);
}

Value MaxOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildEither<arith::MaximumFOp, arith::MaxSIOp>(builder, type, operands);
}

// train.min

Tensors MinOp::evaluate(Operands operands, const EvaluationContext&) {
  return combineOperands(Reduction::Min, operands);
}

Values MinOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [a, b, dy] = exprs(builder, getLhs(), getRhs(), gradients[0]);
  return shareBetweenWinners(Comparison::Gt, a, b, dy);
}

Value MinOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return buildEither<arith::MinimumFOp, arith::MinSIOp>(builder, type, operands);
}

// train.pow

Tensors PowOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, [](double a, double b) { return std::pow(a, b); });
}

Values PowOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [a, b, y, dy] = exprs(builder, getLhs(), getRhs(), getResult(), gradients[0]);
  // With a constant exponent the first select folds away, and the new power may decompose.
  Expr da = select(compare(Comparison::Eq, b, 0.0), 0.0, pow(a, b - 1.0) * b * dy);
  Expr isZero = compare(Comparison::Eq, a, 0.0);
  Expr isFlat = isZero & compare(Comparison::Ge, b, 0.0);
  return {da, select(isFlat, 0.0, y * log(a) * dy)};
}

Values PowOp::decompose(ImplicitLocOpBuilder& builder) {
  constexpr double kLargestSimpleExponent = 4;
  Attribute attribute;
  if (isInKernel(*this) || !matchPattern(getRhs(), m_Constant(&attribute))) return {};
  std::optional<HostTensor> value = splatValue(attribute);
  if (!value) return {};
  double exponent = value->real(0);
  bool isWhole = exponent == std::floor(exponent) && std::abs(exponent) <= kLargestSimpleExponent;
  if (!isWhole && !llvm::is_contained({0.5, -0.5, -1.5}, exponent)) return {};

  Expr x = widen(Expr(builder, getLhs()));
  Expr power = isWhole        ? wholePower(x, static_cast<int>(exponent))
               : exponent > 0 ? sqrt(x)
                              : wholePower(rsqrt(x), static_cast<int>(-2 * exponent));
  return {broadcast(castLike(power, getResult()), shapeOf(getResult()))};
}

Value PowOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::PowFOp>(operands[0], operands[1]);
}

// train.neg

Tensors NegOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, std::negate<double>(), std::negate<uint64_t>());
}

Values NegOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {-Expr(builder, gradients[0])};
}

Value NegOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  if (hasFloats(type)) return builder.create<arith::NegFOp>(operands[0]);
  return buildIntegerNegation(builder, operands[0]);
}

// train.abs

Tensors AbsOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(
      operands, [](double x) { return std::abs(x); },
      [](uint64_t x) { return static_cast<int64_t>(x) < 0 ? -x : x; });
}

Values AbsOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  Expr belowZero = select(compare(Comparison::Lt, x, 0.0), -dy, 0.0);
  return {select(compare(Comparison::Gt, x, 0.0), dy, belowZero)};
}

Value AbsOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  if (hasFloats(type)) return builder.create<math::AbsFOp>(operands[0]);
  return builder.create<arith::MaxSIOp>(operands[0], buildIntegerNegation(builder, operands[0]));
}

}  // namespace stepc::train
