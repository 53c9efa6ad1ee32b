// The elementwise ops on bits and conditions, and casts.

#include <array>
#include <cmath>
#include <functional>
#include <utility>

#include "dialects/train/arithmetic.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

namespace stepc::train {

using namespace mlir;

namespace {

using arith::CmpFPredicate;
using arith::CmpIPredicate;

/// What a comparison means, and what it becomes for each kind of element.
struct ComparisonRule {
  bool ifLess;
  bool ifEqual;
  bool ifGreater;
  CmpFPredicate floats;
  CmpIPredicate integers;
  CmpIPredicate booleans;

  template <typename Number>
  bool holds(Number lhs, Number rhs) const {
    if (lhs < rhs) return ifLess;
    if (lhs > rhs) return ifGreater;
    return lhs == rhs ? ifEqual : ifLess && ifGreater;
  }
};

const ComparisonRule& ruleOf(Comparison comparison) {
  // In the order of the enum.
  static constexpr std::array<ComparisonRule, 6> kRules = {{
      {false, true, false, CmpFPredicate::OEQ, CmpIPredicate::eq, CmpIPredicate::eq},
      {true, false, true, CmpFPredicate::UNE, CmpIPredicate::ne, CmpIPredicate::ne},
      {true, false, false, CmpFPredicate::OLT, CmpIPredicate::slt, CmpIPredicate::ult},
      {true, true, false, CmpFPredicate::OLE, CmpIPredicate::sle, CmpIPredicate::ule},
      {false, false, true, CmpFPredicate::OGT, CmpIPredicate::sgt, CmpIPredicate::ugt},
      {false, true, true, CmpFPredicate::OGE, CmpIPredicate::sge, CmpIPredicate::uge},
  }};
  return kRules[static_cast<size_t>(comparison)];
}

/// `arith.fptosi` is poison out of range, so it only sees values that are in range.
Value buildSaturatingCast(ImplicitLocOpBuilder& builder, Type type, Value input) {
  unsigned width = laneWidth(type);
  double limit = std::ldexp(1.0, static_cast<int>(width) - 1);
  auto real = [&](double value) { return realConstant(builder, input.getType(), value); };
  auto choose = [&](CmpFPredicate predicate, double bound, Value ifTrue, Value ifFalse) -> Value {
    Value condition = builder.create<arith::CmpFOp>(predicate, input, real(bound));
    return builder.create<arith::SelectOp>(condition, ifTrue, ifFalse);
  };
  Value inRange = choose(CmpFPredicate::OLT, limit, input, real(0));
  inRange = choose(CmpFPredicate::OLT, -limit, real(-limit), inRange);
  Value truncated = builder.create<arith::FPToSIOp>(type, inRange);
  return choose(CmpFPredicate::OGE, limit, integerConstant(builder, type, llvm::maxIntN(width)),
                truncated);
}

Value buildCastOfFloat(ImplicitLocOpBuilder& builder, Type type, Value input) {
  Type from = input.getType();
  if (laneWidth(type) == 1) {
    return builder.create<arith::CmpFOp>(CmpFPredicate::UNE, input, realConstant(builder, from, 0));
  }
  if (!hasFloats(type)) return buildSaturatingCast(builder, type, input);
  if (laneWidth(type) > laneWidth(from)) return builder.create<arith::ExtFOp>(type, input);
  return builder.create<arith::TruncFOp>(type, input);
}

Value buildCastOfInteger(ImplicitLocOpBuilder& builder, Type type, Value input) {
  Type from = input.getType();
  if (laneWidth(type) == 1) {
    return builder.create<arith::CmpIOp>(CmpIPredicate::ne, input,
                                         integerConstant(builder, from, 0));
  }
  if (laneWidth(from) == 1) {
    if (hasFloats(type)) return builder.create<arith::UIToFPOp>(type, input);
    return builder.create<arith::ExtUIOp>(type, input);
  }
  if (hasFloats(type)) return builder.create<arith::SIToFPOp>(type, input);
  if (laneWidth(type) > laneWidth(from)) return builder.create<arith::ExtSIOp>(type, input);
  return builder.create<arith::TruncIOp>(type, input);
}

}  // namespace

// train.and

Tensors AndOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, nullptr, std::bit_and<uint64_t>());
}

Value AndOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<arith::AndIOp>(operands[0], operands[1]);
}

// train.or

Tensors OrOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, nullptr, std::bit_or<uint64_t>());
}

Value OrOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<arith::OrIOp>(operands[0], operands[1]);
}

// train.xor

Tensors XorOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, nullptr, std::bit_xor<uint64_t>());
}

Value XorOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<arith::XOrIOp>(operands[0], operands[1]);
}

// train.not

Tensors NotOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, nullptr, std::bit_not<uint64_t>());
}

Value NotOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  return builder.create<arith::XOrIOp>(operands[0], integerConstant(builder, type, -1));
}

// train.compare

LogicalResult CompareOp::verify() {
  if (failed(verifySameElements(*this, getOperands()))) return failure();
  return verifyPointwise(*this);
}

Tensors CompareOp::evaluate(Operands operands, const EvaluationContext&) {
  Tensors tensors = broadcastTogether(operands);
  const HostTensor& lhs = tensors[0];
  const HostTensor& rhs = tensors[1];
  const ComparisonRule& rule = ruleOf(getComparison());
  HostTensor result(lhs.shape(), getElementTypeOrSelf(getResult()));
  for (int64_t i : llvm::seq(result.size())) {
    result.setInteger(i, lhs.isFloat() ? rule.holds(lhs.real(i), rhs.real(i))
                                       : rule.holds(lhs.integer(i), rhs.integer(i)));
  }
  return single(std::move(result));
}

Value CompareOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  const ComparisonRule& rule = ruleOf(getComparison());
  Type type = operands[0].getType();
  if (hasFloats(type)) return builder.create<arith::CmpFOp>(rule.floats, operands[0], operands[1]);
  return builder.create<arith::CmpIOp>(laneWidth(type) == 1 ? rule.booleans : rule.integers,
                                       operands[0], operands[1]);
}

// train.select

LogicalResult SelectOp::verify() {
  if (failed(verifySameElements(*this, {getIfTrue(), getIfFalse(), getResult()}))) return failure();
  return verifyPointwise(*this);
}

OpFoldResult SelectOp::fold(FoldAdaptor constants) {
  std::optional<HostTensor> condition = splatValue(constants.getCondition());
  if (!condition) return {};
  unsigned chosen = condition->integer(0) ? 1 : 2;
  if (getOperand(chosen).getType() == getType()) return getOperand(chosen);
  std::optional<HostTensor> value = splatValue(constants.getOperands()[chosen]);
  return value ? splatAttr(getType(), *value) : Attribute();
}

Tensors SelectOp::evaluate(Operands operands, const EvaluationContext&) {
  Tensors tensors = broadcastTogether(operands);
  HostTensor& result = tensors[2];
  for (int64_t i : llvm::seq(result.size())) {
    if (tensors[0].integer(i)) result.copyElement(i, tensors[1], i);
  }
  return single(std::move(result));
}

Values SelectOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [condition, dy] = exprs(builder, getCondition(), gradients[0]);
  return {Value(), select(condition, dy, 0.0), select(condition, 0.0, dy)};
}

Value SelectOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<arith::SelectOp>(operands[0], operands[1], operands[2]);
}

// train.cast

LogicalResult CastOp::verify() { return verifyPointwise(*this); }

OpFoldResult CastOp::fold(FoldAdaptor) {
  return getInput().getType() == getType() ? getInput() : Value();
}

Tensors CastOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  HostTensor result(input.shape(), getElementTypeOrSelf(getResult()));
  bool byValue = input.isFloat() || result.elementType().isInteger(1);
  for (int64_t i : llvm::seq(result.size())) {
    if (byValue) {
      result.setReal(i, input.real(i));
    } else {
      result.setInteger(i, input.integer(i));
    }
  }
  return single(std::move(result));
}

Values CastOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {castLike(Expr(builder, gradients[0]), getInput())};
}

Value CastOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  Value input = operands[0];
  if (input.getType() == type) return input;
  return hasFloats(input.getType()) ? buildCastOfFloat(builder, type, input)
                                    : buildCastOfInteger(builder, type, input);
}

}  // namespace stepc::train
