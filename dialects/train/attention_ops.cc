#include "dialects/train/attention_ops.h"

#include "dialects/train/attention.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"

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

// Decomposition. Both directions build the probabilities alike, so that CSE shares them. In 16 bits
// only the products' operands are rounded, the probabilities among them, and not the scores.

Expr byGroup(const Attention& attention, Expr rows) {
  return reshape(rows, attention.groupRows(rows.shape().back()));
}

Expr byHead(const Attention& attention, Expr rows) {
  return reshape(rows, attention.queryRows(rows.shape().back()));
}

Expr buildScores(ImplicitLocOpBuilder& builder, const Attention& attention) {
  auto [query, key] = exprs(builder, attention.query, attention.key);
  auto [mask] = widenedExprs(builder, attention.mask);
  Expr scores = byHead(attention, wideMatmul(byGroup(attention, query), transposeMatrices(key))) *
                attention.scale;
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

LogicalResult AttentionOp::verify() { return Attention(*this).verify(getResult()); }

Tensors AttentionOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(Attention(*this).evaluate(operands));
}

Values AttentionOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Attention attention(*this);
  auto grad = builder.create<AttentionGradOp>(
      getQuery().getType(), getKey().getType(), getValue().getType(),
      getType().clone(attention.scoreShape(), attention.scoreType()), getQuery(), getKey(),
      getValue(), getMask(), getRandomKey(), getScaleAttr(), getCausalAttr(), getDropoutAttr(),
      getBlockedAttr(), getResult(), gradients[0]);
  Values results(grad.getResults().take_front(getMask() ? 4 : 3));
  results.resize(getNumOperands());
  return results;
}

Values AttentionOp::decompose(ImplicitLocOpBuilder& builder) {
  Attention attention(*this);
  if (getBlocked() && attention.canBeBlocked()) return {};
  Expr kept = buildDropout(attention, buildProbabilities(builder, attention));
  return {byHead(attention, matmul(byGroup(attention, kept), Expr(builder, getValue())))};
}

// train.attention_grad

LogicalResult AttentionGradOp::verify() {
  Attention attention(*this);
  if (failed(attention.verifyBackward(getOutput(), getOutputGradient(), getResults()))) {
    return failure();
  }
  return verifyType(*this, "scores' gradient", getScoreGradient(), attention.scoreShape(),
                    attention.scoreType());
}

Tensors AttentionGradOp::evaluate(Operands operands, const EvaluationContext&) {
  return Attention(*this).evaluateBackward(operands);
}

Values AttentionGradOp::decompose(ImplicitLocOpBuilder& builder) {
  Attention attention(*this);
  if (getBlocked() && attention.canBeBlocked() && getScoreGradient().use_empty()) return {};
  auto [query, key, value, output, dOutput] =
      exprs(builder, getQuery(), getKey(), getValue(), getOutput(), getOutputGradient());
  Expr probabilities = buildProbabilities(builder, attention);
  Expr dRows = byGroup(attention, dOutput);
  Expr kept = byGroup(attention, buildDropout(attention, probabilities));
  Expr dValue = matmul(transposeMatrices(kept), dRows);
  Expr rowTerm = sum(widen(dOutput) * widen(output), output.rank() - 1);
  Expr dProbabilities =
      buildDropout(attention, byHead(attention, wideMatmul(dRows, transposeMatrices(value))));
  Expr dScores = widen(probabilities) * (dProbabilities - rowTerm);
  // Scaled here, the products need no kernel after them.
  Expr scaled = byGroup(attention, castLike(dScores * attention.scale, query));
  return {byHead(attention, matmul(scaled, key)),
          matmul(transposeMatrices(scaled), byGroup(attention, query)), dValue,
          cast(dScores, attention.scoreType())};
}

}  // namespace stepc::train
