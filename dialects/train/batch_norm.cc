// train.batch_norm.

#include <cmath>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

/// What both directions need, built alike so that CSE shares it, with running statistics too.
struct Channels {
  Channels(ImplicitLocOpBuilder& builder, BatchNormOp op) {
    auto [x] = widenedExprs(builder, op.getInput());
    axes = llvm::to_vector<6>(llvm::seq(x.rank()));
    axes.erase(axes.begin() + 1);
    Expr centered = x - mean(x, axes);
    factor = rsqrt(mean(centered * centered, axes) + op.getEpsilon());
    normalized = centered * factor;
  }

  /// A scale or a bias, to be broadcast against the input.
  Expr spread(Value weights) const {
    return reshape(widen(Expr(factor.builder(), weights)), factor.shape());
  }

  /// All but the channels'.
  Shape axes;
  Expr factor;
  Expr normalized;
};

}  // namespace

LogicalResult BatchNormOp::verify() {
  if (failed(verifyRankAtLeast(*this, "input", getInput(), 2))) return failure();
  if (!std::isfinite(getEpsilon()) || getEpsilon() < 0) {
    return emitOpError() << "epsilon must be finite and at least 0, not " << getEpsilon();
  }
  ArrayRef<int64_t> shape = shapeOf(getInput());
  if (elementCount(shape) == 0) return emitOpError("cannot take an empty input");
  Type element = getElementTypeOrSelf(getInput());
  auto fits = [&](StringRef role, Value weights) {
    return succeeded(verifyType(*this, role, weights, shape[1], sameOrWidened(element, weights)));
  };
  return success(fits("scale", getScale()) && fits("bias", getBias()) &&
                 succeeded(verifyType(*this, "result", getResult(), shape, element)));
}

Tensors BatchNormOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = operands[0];
  Lines lines(result.shape(), 1);
  auto count = static_cast<double>(lines.count());
  for (int64_t channel : llvm::seq(lines.extent)) {
    auto valueIn = [&](int64_t line) { return operands[0].real(lines.at(line, channel)); };
    double total = 0;
    for (int64_t line : llvm::seq(lines.count())) total += valueIn(line);
    double center = total / count;
    double squares = 0;
    for (int64_t line : llvm::seq(lines.count())) squares += std::pow(valueIn(line) - center, 2);
    double deviation = std::sqrt(squares / count + getEpsilon());
    for (int64_t line : llvm::seq(lines.count())) {
      double value = (valueIn(line) - center) / deviation;
      if (getScale()) value *= operands[1].real(channel);
      if (getBias()) value += operands.back().real(channel);
      result.setReal(lines.at(line, channel), value);
    }
  }
  return single(std::move(result));
}

Values BatchNormOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Channels channels(builder, *this);
  auto [dy] = widenedExprs(builder, gradients[0]);
  Expr dBias = sum(dy, channels.axes);
  Expr dScale = sum(dy * channels.normalized, channels.axes);
  int64_t count = Lines(dy.shape(), 1).count();
  Expr offset = dBias / count;
  Expr slope = dScale / count;
  Expr factor = getScale() ? channels.factor * channels.spread(getScale()) : channels.factor;
  Expr centered = dy - offset;
  Values results = {castLike((centered - channels.normalized * slope) * factor, getInput())};
  for (auto [weights, gradient] : {std::pair(getScale(), dScale), {getBias(), dBias}}) {
    if (weights) results.push_back(castLike(reshape(gradient, shapeOf(weights)), weights));
  }
  return results;
}

Values BatchNormOp::decompose(ImplicitLocOpBuilder& builder) {
  Channels channels(builder, *this);
  Expr y = channels.normalized;
  if (getScale()) y = y * channels.spread(getScale());
  if (getBias()) y = y + channels.spread(getBias());
  return {castLike(y, getInput())};
}

}  // namespace stepc::train
