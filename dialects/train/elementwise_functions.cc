// The elementwise ops that are functions of floats.

#include <cmath>
#include <numbers>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace stepc::train {

using namespace mlir;

// train.floor

Tensors FloorOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::floor(x); });
}

Values FloorOp::buildGradients(ImplicitLocOpBuilder&, ValueRange) { return {Value()}; }

Value FloorOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::FloorOp>(operands[0]);
}

// train.round

Tensors RoundOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::nearbyint(x); });
}

Values RoundOp::buildGradients(ImplicitLocOpBuilder&, ValueRange) { return {Value()}; }

Value RoundOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::RoundEvenOp>(operands[0]);
}

// train.sqrt

Tensors SqrtOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::sqrt(x); });
}

Values SqrtOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {dy / (y * 2.0)};
}

Value SqrtOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::SqrtOp>(operands[0]);
}

// train.rsqrt

Tensors RsqrtOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return 1 / std::sqrt(x); });
}

Values RsqrtOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {dy * (y * y * y * -0.5)};
}

Value RsqrtOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::RsqrtOp>(operands[0]);
}

// train.exp

Tensors ExpOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::exp(x); });
}

Values ExpOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {dy * y};
}

Value ExpOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::ExpOp>(operands[0]);
}

// train.expm1

Tensors Expm1Op::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::expm1(x); });
}

Values Expm1Op::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {dy * (y + 1.0)};
}

Value Expm1Op::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::ExpM1Op>(operands[0]);
}

// train.log

Tensors LogOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::log(x); });
}

Values LogOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  return {dy / x};
}

Value LogOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::LogOp>(operands[0]);
}

// train.log1p

Tensors Log1pOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::log1p(x); });
}

Values Log1pOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  return {dy / (x + 1.0)};
}

Value Log1pOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::Log1pOp>(operands[0]);
}

// train.tanh

Tensors TanhOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::tanh(x); });
}

Values TanhOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {dy * (1.0 - y * y)};
}

Value TanhOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::TanhOp>(operands[0]);
}

// train.erf

Tensors ErfOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::erf(x); });
}

Values ErfOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  return {dy * (exp(-(x * x)) * (2 * std::numbers::inv_sqrtpi))};
}

Value ErfOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::ErfOp>(operands[0]);
}

// train.sin

Tensors SinOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::sin(x); });
}

Values SinOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  return {dy * apply<CosOp>(x)};
}

Value SinOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::SinOp>(operands[0]);
}

// train.cos

Tensors CosOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return std::cos(x); });
}

Values CosOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = exprs(builder, getInput(), gradients[0]);
  return {dy * -apply<SinOp>(x)};
}

Value CosOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::CosOp>(operands[0]);
}

// train.atan2

Tensors Atan2Op::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, [](double y, double x) { return std::atan2(y, x); });
}

Values Atan2Op::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, x, dAngle] = exprs(builder, getLhs(), getRhs(), gradients[0]);
  Expr scaled = dAngle / (x * x + y * y);
  return {scaled * x, -(scaled * y)};
}

Value Atan2Op::buildArithmetic(ImplicitLocOpBuilder& builder, Type, ValueRange operands) {
  return builder.create<math::Atan2Op>(operands[0], operands[1]);
}

}  // namespace stepc::train
