// Losses. As in Paddle, labels and weights get no gradient, but for those of `huber_loss`.

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/activation_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// Class indices, of which those that equal `ignore_index` count for nothing.
struct Labels {
  Labels(Call& op, Expr labels) {
    labels = train::cast(labels, op.builder().getI64Type());
    isCounted = compare(Comparison::Ne, labels, integer(op.builder(), op.integer("ignore_index")));
    inRange = select(isCounted, labels, 0.0);
  }

  /// Each row's score for its label. The classes are along the last axis.
  Expr pickFrom(Expr scores) const {
    Expr column = reshape(inRange, withAxis(inRange.shape(), inRange.rank()));
    return reshape(gather(scores, column, inRange.rank()), inRange.shape());
  }

  Expr isCounted;
  Expr inRange;
};

Expr hardCrossEntropy(Call& op, Expr scores, Expr labels) {
  if (op.flag("use_softmax")) {
    return make<CrossEntropyOp>(op.builder(), labels.shape(), scores.elementType(), scores, labels,
                                op.builder().getI64IntegerAttr(op.integer("ignore_index")));
  }
  Labels classes(op, labels);
  return -log(select(classes.isCounted, classes.pickFrom(scores), 1.0));
}

/// Its first result, the softmax, is left out.
Exprs crossEntropy(Call& op) {
  Expr scores = op[0];
  int64_t axis = op.axis(op.integer("axis"), scores.rank());
  if (op.hasFailed()) return {};
  Shape lossShape = withExtent(scores.shape(), axis, 1);
  bool isSoft = op.flag("soft_label");
  if (op[1].shape() != (isSoft ? scores.shape() : ArrayRef(lossShape)) ||
      isSoft != isa<FloatType>(op[1].elementType())) {
    return op.refuse("the labels do not fit the logits");
  }
  if (isSoft) {
    Expr logs = op.flag("use_softmax") ? apply<LogSoftmaxOp>(scores, axis) : log(scores);
    return {Expr(), -sum(logs * detach(op[1]), axis)};
  }
  Expr labels = reshape(op[1], withoutAxes(lossShape, axis));
  return {Expr(), reshape(hardCrossEntropy(op, moveAxisLast(scores, axis), labels), lossShape)};
}

Exprs negativeLogLikelihood(Call& op) {
  Expr weights = op[2];
  if (op[0].rank() < 2 || op[1].shape() != ArrayRef(withoutAxes(op[0].shape(), 1)) ||
      (weights && weights.shape() != ArrayRef(op[0].shape()[1]))) {
    return op.refuse("the labels or the weights do not fit the input");
  }
  Labels labels(op, op[1]);
  Expr losses = -labels.pickFrom(moveAxisLast(op[0], 1));
  Expr shares = weights ? lookUp(detach(weights), labels.inRange) : scalarLike(losses, 1);
  losses = select(labels.isCounted, losses * shares, 0.0);
  StringRef reduction = op.text("reduction");
  if (reduction == "none") return {losses};
  Expr total = reduceAll(Reduction::Sum, losses);
  if (reduction == "sum") return {total};
  Expr count = reduceAll(Reduction::Sum, select(labels.isCounted, shares, 0.0));
  return {total / select(compare(Comparison::Eq, count, 0), 1.0, count)};
}

/// Paddle bounds the logarithms and, separately, the gradient's denominator.
Exprs binaryCrossEntropy(Call& op) {
  Expr fixed = detach(op[0]);
  Expr label = detach(op[1]);
  auto boundedLog = [](Expr x) { return max(log(x), scalarLike(x, -100)); };
  Expr losses = (label - 1) * boundedLog(1.0 - fixed) - label * boundedLog(fixed);
  Expr slope = (fixed - label) / max((1.0 - fixed) * fixed, scalarLike(fixed, 1e-12));
  return {losses + (op[0] - fixed) * slope};
}

/// Paddle's Python has already mixed `pos_weight` with the label.
Exprs sigmoidCrossEntropy(Call& op) {
  if (op.flag("normalize")) return op.refuse("normalize is not supported");
  Expr label = detach(op[1]);
  Expr logYes = logSigmoid(op[0]);
  if (op[2]) logYes = logYes * detach(op[2]);
  Expr isIgnored = compare(Comparison::Eq, label, op.number("ignore_index"));
  return {select(isIgnored, 0.0, (1.0 - label) * op[0] - logYes)};
}

Exprs logLoss(Call& op) {
  double epsilon = op.number("epsilon");
  Expr label = detach(op[1]);
  return {(label - 1) * log(1.0 - op[0] + epsilon) - label * log(op[0] + epsilon)};
}

Exprs huber(Call& op) {
  double delta = op.number("delta");
  Expr error = apply<AbsOp>(op[1] - op[0]);
  Expr isNear = compare(Comparison::Le, error, delta);
  return {select(isNear, error * error * 0.5, (error - delta / 2) * delta)};
}

Exprs klDivergence(Call& op) {
  if (op.text("reduction") != "none") return op.refuse("only the reduction 'none' is supported");
  Expr target = detach(op[1]);
  if (op.flag("log_target", false)) return {exp(target) * (target - op[0])};
  return {select(compare(Comparison::Le, target, 0), 0.0, target * (log(target) - op[0]))};
}

Exprs smoothLabels(Call& op) {
  if (op[0].rank() == 0) return op.refuse("needs an axis of classes");
  double epsilon = op.number("epsilon");
  Expr kept = op[0] * (1 - epsilon);
  if (op[1]) return {kept + detach(op[1]) * epsilon};
  return {kept + epsilon / static_cast<double>(op[0].shape().back())};
}

constexpr auto kComposite = Lowering::Composite;

constexpr Lowering kLowerings[] = {
    {"bce_loss", "fp", binaryCrossEntropy, kComposite},
    {"cross_entropy_with_softmax", "ft", crossEntropy, kComposite},
    {"huber_loss", "fp", huber, kComposite},
    {"kldiv_loss", "fp", klDivergence, kComposite},
    {"label_smooth", "fP", smoothLabels, kComposite},
    {"log_loss", "fp", logLoss, kComposite},
    {"nll_loss", "fiS", negativeLogLikelihood, kComposite},
    {"sigmoid_cross_entropy_with_logits", "fpP", sigmoidCrossEntropy, kComposite},
};

}  // namespace

ArrayRef<Lowering> lossLowerings() { return kLowerings; }

}  // namespace stepc::paddle
