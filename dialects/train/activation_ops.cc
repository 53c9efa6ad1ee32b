#include "dialects/train/activation_ops.h"

#include <cmath>
#include <numbers>
#include <utility>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/activation_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerActivationOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/activation_ops.cc.inc"
      >();
}

namespace {

constexpr double kInverseSqrt2 = 1 / std::numbers::sqrt2;
// GELU's approximation is x/2 (1 + tanh(kGeluSlope (x + kGeluCubic x³))).
constexpr double kGeluSlope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double kGeluCubic = 0.044715;

Expr sigmoid(Expr x) { return 1.0 / (exp(-x) + 1.0); }

/// Φ(x), or its approximation. As a sigmoid that takes fewer steps than as a tanh, and keeps its
/// digits where it is small.
Expr geluGate(Expr x, bool approximate) {
  if (!approximate) return apply<ErfOp>(x * kInverseSqrt2) * 0.5 + 0.5;
  return 1.0 / (exp(x * (x * x * (-2 * kGeluSlope * kGeluCubic) - 2 * kGeluSlope)) + 1.0);
}

/// Applies `finish` to the logarithm of softmax.
Tensors evaluateSoftmax(const HostTensor& input, int64_t axis,
                        function_ref<double(double)> finish) {
  HostTensor result = input;
  Lines lines(input.shape(), axis);
  for (int64_t line : llvm::seq(lines.count())) {
    std::vector<double> values = readLine(input, lines, line);
    logSoftmax(values);
    for (int64_t i : llvm::seq(lines.extent)) {
      result.setReal(lines.at(line, i), finish(values[i]));
    }
  }
  return single(std::move(result));
}

}  // namespace

double activate(Activation activation, double x) {
  if (activation == Activation::Relu) return x < 0 ? 0 : x;
  return x / 2 * (1 + std::tanh(kGeluSlope * (x + kGeluCubic * x * x * x)));
}

// train.relu

Tensors ReluOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return activate(Activation::Relu, x); });
}

Values ReluOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = exprs(builder, getResult(), gradients[0]);
  return {select(compare(Comparison::Le, y, 0.0), 0.0, dy)};
}

Values ReluOp::decompose(ImplicitLocOpBuilder& builder) {
  Expr x(builder, getInput());
  return {max(x, scalarLike(x, 0))};
}

// train.sigmoid

Tensors SigmoidOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return 1 / (1 + std::exp(-x)); });
}

Values SigmoidOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = widenedExprs(builder, getResult(), gradients[0]);
  return {castLike(dy * (1.0 - y) * y, getInput())};
}

Values SigmoidOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  return {castLike(sigmoid(x), getResult())};
}

// train.silu

Tensors SiluOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapUnary(operands, [](double x) { return x / (1 + std::exp(-x)); });
}

Values SiluOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = widenedExprs(builder, getInput(), gradients[0]);
  Expr gate = sigmoid(x);
  return {castLike(dy * gate * (x * (1.0 - gate) + 1.0), getInput())};
}

Values SiluOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  return {castLike(x * sigmoid(x), getResult())};
}

// train.gelu

Tensors GeluOp::evaluate(Operands operands, const EvaluationContext&) {
  if (!getTanh()) {
    return mapUnary(operands, [](double x) { return x / 2 * std::erfc(-x * kInverseSqrt2); });
  }
  return mapUnary(operands, [](double x) { return activate(Activation::Gelu, x); });
}

Values GeluOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, dy] = widenedExprs(builder, getInput(), gradients[0]);
  Expr gate = geluGate(x, getTanh());
  Expr gateSlope =
      getTanh() ? gate * (1.0 - gate) * (x * x * (6 * kGeluSlope * kGeluCubic) + 2 * kGeluSlope)
                : exp(x * x * -0.5) * (kGeluSlope / 2);
  return {castLike(dy * (x * gateSlope + gate), getInput())};
}

Values GeluOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  return {castLike(x * geluGate(x, getTanh()), getResult())};
}

// train.softmax

LogicalResult SoftmaxOp::verify() { return verifyAxis(*this, getAxis()); }

Tensors SoftmaxOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateSoftmax(operands[0], getAxis(), [](double x) { return std::exp(x); });
}

Values SoftmaxOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = widenedExprs(builder, getResult(), gradients[0]);
  return {castLike(y * (dy - sum(dy * y, getAxis())), getInput())};
}

Values SoftmaxOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  Expr weights = exp(x - reduce(Reduction::Max, x, getAxis()));
  return {castLike(weights * (1.0 / sum(weights, getAxis())), getResult())};
}

// train.log_softmax

LogicalResult LogSoftmaxOp::verify() { return verifyAxis(*this, getAxis()); }

Tensors LogSoftmaxOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateSoftmax(operands[0], getAxis(), [](double x) { return x; });
}

Values LogSoftmaxOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [y, dy] = widenedExprs(builder, getResult(), gradients[0]);
  Expr total = sum(dy, getAxis());
  return {castLike(dy - exp(y) * total, getInput())};
}

Values LogSoftmaxOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  Expr shifted = x - reduce(Reduction::Max, x, getAxis());
  return {castLike(shifted - log(sum(exp(shifted), getAxis())), getResult())};
}

}  // namespace stepc::train
