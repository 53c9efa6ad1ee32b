#include "dialects/train/attention_ops.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/attention_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerAttentionOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/attention_ops.cc.inc"
      >();
}

namespace {

constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// What attention and its gradient have in common.
struct Attention {
  template <typename Op>
  explicit Attention(Op source)
      : op(source),
        query(source.getQuery()),
        key(source.getKey()),
        value(source.getValue()),
        mask(source.getMask()),
        randomKey(source.getRandomKey()),
        scale(source.getScale()),
        causal(source.getCausal()),
        dropoutProbability(source.getDropout()) {}

  /// `[..., t, last]`.
  Shape queryRows(int64_t last) const {
    return withExtent(shapeOf(query), std::ssize(shapeOf(query)) - 1, last);
  }
  int64_t keyCount() const { return shapeOf(key).drop_back().back(); }
  Shape scoreShape() const { return queryRows(keyCount()); }
  Shape outputShape() const { return queryRows(shapeOf(value).back()); }
  Type elementType() const { return getElementTypeOrSelf(query); }
  /// That of a float mask, and of the scores' gradient.
  Type scoreType() const { return sameOrWidened(elementType(), mask); }

  Operation* op;
  Value query;
  Value key;
  Value value;
  Value mask;
  Value randomKey;
  double scale;
  bool causal;
  std::optional<double> dropoutProbability;
};

LogicalResult verifyOptions(const Attention& attention) {
  Operation* op = attention.op;
  if (!std::isfinite(attention.scale)) {
    return op->emitOpError() << "scale must be finite, not " << attention.scale;
  }
  if (attention.dropoutProbability.has_value() != static_cast<bool>(attention.randomKey)) {
    return op->emitOpError("needs both a dropout probability and a key, or neither");
  }
  if (failed(verifyProbability(op, attention.dropoutProbability.value_or(0)))) return failure();
  if (attention.mask && !getElementTypeOrSelf(attention.mask).isInteger(1) &&
      getElementTypeOrSelf(attention.mask) != attention.scoreType() &&
      failed(verifySameElements(op, {attention.query, attention.mask}))) {
    return failure();
  }
  return verifyBroadcastsTo(op, "mask", attention.mask, attention.scoreShape());
}

LogicalResult verifyInputs(const Attention& attention) {
  Operation* op = attention.op;
  if (failed(verifyRankAtLeast(op, "query", attention.query, 2)) ||
      failed(verifyRankAtLeast(op, "key", attention.key, 2)) ||
      failed(verifyRankAtLeast(op, "value", attention.value, 2))) {
    return failure();
  }
  int64_t last = std::ssize(shapeOf(attention.query)) - 1;
  Shape keyShape = withExtent(shapeOf(attention.query), last - 1, attention.keyCount());
  Shape valueShape = withExtent(keyShape, last, shapeOf(attention.value).back());
  if (failed(verifyType(op, "key", attention.key, keyShape, attention.elementType())) ||
      failed(verifyType(op, "value", attention.value, valueShape, attention.elementType()))) {
    return failure();
  }
  if (!isWithinLimits(attention.scoreShape())) {
    return op->emitOpError() << "scores [" << attention.scoreShape() << "] exceed 2^40 elements";
  }
  return verifyOptions(attention);
}

// Reference semantics. Operands are the query, the key, the value, and then any mask and key.

HostTensor transposed(const HostTensor& matrices) {
  auto order = llvm::to_vector(llvm::seq(std::ssize(matrices.shape())));
  std::swap(order[order.size() - 2], order.back());
  return matrices.read(Layout::dense(matrices.shape()).permuted(order));
}

HostTensor product(const HostTensor& lhs, const HostTensor& rhs, Type element, double scale = 1) {
  std::vector<double> sums = multiplyMatrices<double>(lhs, rhs);
  HostTensor result(withExtent(lhs.shape(), std::ssize(lhs.shape()) - 1, rhs.shape().back()),
                    element);
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, scale * sums[i]);
  return result;
}

/// The probabilities before dropout, in f64.
HostTensor evaluateProbabilities(const Attention& attention, Operands operands) {
  Type f64 = Float64Type::get(attention.op->getContext());
  HostTensor scores = product(operands[0], transposed(operands[1]), f64, attention.scale);
  HostTensor mask = attention.mask ? broadcastTo(operands[3], scores.shape()) : HostTensor();
  int64_t queries = scores.shape().drop_back().back();
  Lines rows(scores.shape(), std::ssize(scores.shape()) - 1);
  for (int64_t row : llvm::seq(rows.count())) {
    std::vector<double> line = readLine(scores, rows, row);
    for (int64_t j : llvm::seq(rows.extent)) {
      if (attention.mask && mask.isFloat()) line[j] += mask.real(rows.at(row, j));
      if (attention.mask && !mask.isFloat() && !mask.integer(rows.at(row, j))) line[j] = kHidden;
      if (attention.causal && j > row % queries) line[j] = kHidden;
    }
    bool seesNothing = llvm::all_of(line, [](double score) { return score == kHidden; });
    logSoftmax(line);
    for (int64_t j : llvm::seq(rows.extent)) {
      scores.setReal(rows.at(row, j), seesNothing ? 0 : std::exp(line[j]));
    }
  }
  return scores;
}

HostTensor evaluateDropout(const Attention& attention, Operands operands, HostTensor input) {
  if (!attention.randomKey) return input;
  int64_t key = operands[attention.mask ? 4 : 3].integer(0);
  return dropElements(std::move(input), key, *attention.dropoutProbability);
}

// Decomposition. Both directions build the probabilities alike, so that CSE shares them. In 16 bits
// only the products' operands are rounded, the probabilities among them, and not the scores.

Expr buildScores(ImplicitLocOpBuilder& builder, const Attention& attention) {
  auto [query, key] = exprs(builder, attention.query, attention.key);
  auto [mask] = widenedExprs(builder, attention.mask);
  Expr scores = wideMatmul(query, transposeMatrices(key)) * attention.scale;
  if (mask)
    scores = mask.elementType().isInteger(1) ? select(mask, scores, kHidden) : scores + mask;
  if (!attention.causal) return scores;
  Expr queries = iota(builder, {scores.shape().drop_back().back(), 1});
  Expr keys = iota(builder, {attention.keyCount()});
  return select(compare(Comparison::Le, keys, queries), scores, kHidden);
}

Expr buildProbabilities(ImplicitLocOpBuilder& builder, const Attention& attention) {
  Expr scores = buildScores(builder, attention);
  int64_t last = scores.rank() - 1;
  Expr largest = reduce(Reduction::Max, scores, last);
  Expr seesNothing = compare(Comparison::Eq, largest, kHidden);
  Expr weights = exp(scores - select(seesNothing, 0.0, largest));
  return castLike(weights * select(seesNothing, 0.0, 1.0 / sum(weights, last)), attention.query);
}

Expr buildDropout(const Attention& attention, Expr input) {
  if (!attention.randomKey) return input;
  Expr key(input.builder(), attention.randomKey);
  return castLike(dropout(widen(input), key, *attention.dropoutProbability), input);
}

}  // namespace

// train.attention

LogicalResult AttentionOp::verify() {
  Attention attention(*this);
  if (failed(verifyInputs(attention))) return failure();
  return verifyType(*this, "result", getResult(), attention.outputShape(), attention.elementType());
}

Tensors AttentionOp::evaluate(Operands operands, const EvaluationContext&) {
  Attention attention(*this);
  HostTensor kept =
      evaluateDropout(attention, operands, evaluateProbabilities(attention, operands));
  return single(product(kept, operands[2], attention.elementType()));
}

Values AttentionOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Attention attention(*this);
  auto grad = builder.create<AttentionGradOp>(
      getQuery().getType(), getKey().getType(), getValue().getType(),
      getType().clone(attention.scoreShape(), attention.scoreType()), getQuery(), getKey(),
      getValue(), getMask(), getRandomKey(), getScaleAttr(), getCausalAttr(), getDropoutAttr(),
      getResult(), gradients[0]);
  Values results(grad.getResults().take_front(getMask() ? 4 : 3));
  results.resize(getNumOperands());
  return results;
}

Values AttentionOp::decompose(ImplicitLocOpBuilder& builder) {
  Attention attention(*this);
  Expr kept = buildDropout(attention, buildProbabilities(builder, attention));
  return {matmul(kept, Expr(builder, getValue()))};
}

// train.attention_grad

LogicalResult AttentionGradOp::verify() {
  Attention attention(*this);
  if (failed(verifyInputs(attention))) return failure();
  auto fits = [&](StringRef role, Value value, ArrayRef<int64_t> shape) {
    return succeeded(verifyType(*this, role, value, shape, attention.elementType()));
  };
  return success(fits("output", getOutput(), attention.outputShape()) &&
                 fits("output's gradient", getOutputGradient(), attention.outputShape()) &&
                 fits("query's gradient", getQueryGradient(), shapeOf(getQuery())) &&
                 fits("key's gradient", getKeyGradient(), shapeOf(getKey())) &&
                 fits("value's gradient", getValueGradient(), shapeOf(getValue())) &&
                 succeeded(verifyType(*this, "scores' gradient", getScoreGradient(),
                                      attention.scoreShape(), attention.scoreType())));
}

Tensors AttentionGradOp::evaluate(Operands operands, const EvaluationContext&) {
  Attention attention(*this);
  Type element = attention.elementType();
  const HostTensor& output = operands.drop_back().back();
  const HostTensor& dOutput = operands.back();
  HostTensor probabilities = evaluateProbabilities(attention, operands);
  HostTensor dScores = evaluateDropout(
      attention, operands, product(dOutput, transposed(operands[2]), probabilities.elementType()));
  HostTensor dMask = zerosLike(getScoreGradient());
  Lines rows(dScores.shape(), std::ssize(dScores.shape()) - 1);
  int64_t width = output.shape().back();
  for (int64_t row : llvm::seq(rows.count())) {
    double rowTerm = 0;
    for (int64_t i : llvm::seq(row * width, (row + 1) * width)) {
      rowTerm += dOutput.real(i) * output.real(i);
    }
    for (int64_t i : llvm::seq(row * rows.extent, (row + 1) * rows.extent)) {
      dScores.setReal(i, probabilities.real(i) * (dScores.real(i) - rowTerm));
      dMask.setReal(i, dScores.real(i));
    }
  }
  HostTensor kept = evaluateDropout(attention, operands, probabilities);
  return {product(dScores, operands[1], element, attention.scale),
          product(transposed(dScores), operands[0], element, attention.scale),
          product(transposed(kept), dOutput, element), dMask};
}

Values AttentionGradOp::decompose(ImplicitLocOpBuilder& builder) {
  Attention attention(*this);
  auto [query, key, value, output, dOutput] =
      exprs(builder, getQuery(), getKey(), getValue(), getOutput(), getOutputGradient());
  Expr probabilities = buildProbabilities(builder, attention);
  Expr dValue = matmul(transposeMatrices(buildDropout(attention, probabilities)), dOutput);
  Expr rowTerm = sum(widen(dOutput) * widen(output), output.rank() - 1);
  Expr dProbabilities = buildDropout(attention, wideMatmul(dOutput, transposeMatrices(value)));
  Expr dScores = widen(probabilities) * (dProbabilities - rowTerm);
  // Scaled here, the products need no kernel after them.
  Expr scaled = castLike(dScores * attention.scale, query);
  return {matmul(scaled, key), matmul(transposeMatrices(scaled), query), dValue,
          cast(dScores, attention.scoreType())};
}

}  // namespace stepc::train
