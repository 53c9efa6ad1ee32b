#include <cmath>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/verification.h"
#include "passes/recognition/patterns.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// The value that `square` is the square of, or null.
Value rootOf(Value square) {
  if (auto power = producerOf<PowOp>(square); power && numberIn(power.getOperand(1)) == 2.0) {
    return power.getOperand(0);
  }
  auto product = producerOf<MulOp>(square);
  return product && product.getOperand(0) == product.getOperand(1) ? product.getOperand(0)
                                                                   : Value();
}

/// The one op that uses the result of `op`, if it is one of these. `op` may be null.
template <typename... Ops>
Operation* nextAfter(Operation* op) {
  return op && op->hasOneUse() && isa<Ops...>(*op->user_begin()) ? *op->user_begin() : nullptr;
}

Value otherOperand(Operation* binary, Operation* known) {
  return binary->getOperand(binary->getOperand(0) == known->getResult(0) ? 1 : 0);
}

}  // namespace

void recognizeRmsNorm(ReduceMeanOp mean) {
  Value x = rootOf(mean.getInput());
  if (!x || shapeOf(x).empty() || x.getType() != mean.getInput().getType()) return;
  int64_t axis = std::ssize(shapeOf(x)) - 1;
  if (mean.getAxes() != ArrayRef(axis) || Shape(shapeOf(mean)) != withExtent(shapeOf(x), axis, 1)) {
    return;
  }
  Operation* sum = nextAfter<AddOp>(mean);
  Operation* root = nextAfter<RsqrtOp, SqrtOp>(sum);
  Operation* last =
      isa_and_present<RsqrtOp>(root) ? nextAfter<MulOp>(root) : nextAfter<DivOp>(root);
  if (!last || otherOperand(last, root) != x || last->getResult(0).getType() != x.getType() ||
      (isa<DivOp>(last) && last->getOperand(0) != x)) {
    return;
  }
  std::optional<double> epsilon = numberIn(otherOperand(sum, mean));
  if (!epsilon || !std::isfinite(*epsilon) || *epsilon < 0) return;

  Value scale;
  if (Operation* scaled = nextAfter<MulOp>(last);
      scaled && scaled->getResult(0).getType() == x.getType() &&
      otherOperand(scaled, last) != last->getResult(0) &&
      shapeOf(otherOperand(scaled, last)) == shapeOf(x).take_back()) {
    scale = otherOperand(scaled, last);
    last = scaled;
  }
  replacePattern(
      last, OpBuilder(last).create<RmsNormOp>(last->getLoc(), x.getType(), x, scale, *epsilon));
}

}  // namespace stepc
