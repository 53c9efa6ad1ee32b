#include "dialects/train/indexing_ops.h"

#include <algorithm>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/indexing_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerIndexingOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/indexing_ops.cc.inc"
      >();
}

namespace {

int64_t clampIndex(int64_t index, int64_t extent) {
  return std::clamp<int64_t>(index, 0, extent - 1);
}

/// An index can be clamped only if there is something to choose.
LogicalResult verifyChoice(Indexing op, int64_t choices) {
  IndexUse use = op.getIndexUse();
  if (use.extent > 0 || choices == 0) return success();
  return op->emitOpError() << "has no element for any " << use.noun << " to pick in "
                           << op->getOperand(0).getType();
}

LogicalResult verifySameRank(Operation* op, StringRef role, Value value, Value input) {
  if (shapeOf(value).size() == shapeOf(input).size()) return success();
  return op->emitOpError() << role << " " << value.getType() << " must have the rank of "
                           << input.getType();
}

Expr toI64(Expr input) { return cast(input, input.builder().getI64Type()); }

/// `input`, but 0 in the rows whose index is `ignored`.
Expr zeroIgnoredRows(Expr input, Expr indices, std::optional<int64_t> ignored) {
  if (!ignored) return input;
  Expr isIgnored = compare(Comparison::Eq, toI64(indices), integer(input.builder(), *ignored));
  return select(isIgnored, 0.0, input);
}

Expr asColumn(Expr input) { return reshape(input, {elementCount(input), 1}); }

/// What both directions of cross entropy need, built alike so that CSE shares it.
struct LogitRows {
  LogitRows(ImplicitLocOpBuilder& builder, CrossEntropyOp op)
      : logits(widen(flattenRows(Expr(builder, op.getLogits())))),
        labels(asColumn(Expr(builder, op.getLabels()))),
        largest(reduce(Reduction::Max, logits, 1)),
        weights(exp(logits - largest)),
        total(sum(weights, 1)) {}

  Expr logits;
  Expr labels;
  Expr largest;
  Expr weights;
  Expr total;
};

}  // namespace

// train.gather

LogicalResult GatherOp::verify() {
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifySameRank(*this, "indices", getIndices(), getInput()))) {
    return failure();
  }
  std::optional<Shape> shape =
      broadcastShapes(withExtent(shapeOf(getInput()), getAxis(), 1), shapeOf(getIndices()));
  if (!shape) {
    return emitOpError() << "cannot broadcast " << getIndices().getType() << " against "
                         << getInput().getType() << " along the other axes";
  }
  if (failed(verifyType(*this, "result", getResult(), *shape, getElementTypeOrSelf(getInput())))) {
    return failure();
  }
  return verifyChoice(*this, elementCount(getResult()));
}

IndexUse GatherOp::getIndexUse() {
  return {getIndices(), shapeOf(getInput())[getAxis()], std::nullopt, "index"};
}

Tensors GatherOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = zerosLike(getResult());
  HostTensor input =
      broadcastTo(operands[0], withExtent(result.shape(), getAxis(), getIndexUse().extent));
  HostTensor indices = broadcastTo(operands[1], result.shape());
  Lines from(input.shape(), getAxis());
  Lines to(result.shape(), getAxis());
  for (int64_t line : llvm::seq(to.count())) {
    for (int64_t j : llvm::seq(to.extent)) {
      int64_t index = clampIndex(indices.integer(to.at(line, j)), from.extent);
      result.copyElement(to.at(line, j), input, from.at(line, index));
    }
  }
  return single(std::move(result));
}

Values GatherOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [indices, dy] = exprs(builder, getIndices(), gradients[0]);
  Shape shape = withExtent(dy.shape(), getAxis(), getIndexUse().extent);
  Expr zeros = full(builder, shape, dy.elementType(), 0);
  return {scatter(ScatterMode::Add, zeros, indices, dy, getAxis()), Value()};
}

// train.scatter

LogicalResult ScatterOp::verify() {
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifySameRank(*this, "indices", getIndices(), getInput())) ||
      failed(verifySameRank(*this, "updates", getUpdates(), getInput()))) {
    return failure();
  }
  Type element = getElementTypeOrSelf(getInput());
  if (getMode() == ScatterMode::Add && element.isInteger(1)) {
    return emitOpError("cannot add booleans");
  }
  Shape shape = withExtent(shapeOf(getInput()), getAxis(), shapeOf(getUpdates())[getAxis()]);
  if (failed(verifyType(*this, "updates", getUpdates(), shape, element)) ||
      failed(verifyBroadcastsTo(*this, "indices", getIndices(), shape)) ||
      failed(verifyType(*this, "result", getResult(), shapeOf(getInput()), element))) {
    return failure();
  }
  return verifyChoice(*this, elementCount(getUpdates()));
}

IndexUse ScatterOp::getIndexUse() {
  return {getIndices(), shapeOf(getInput())[getAxis()], std::nullopt, "index"};
}

Tensors ScatterOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = operands[0];
  const HostTensor& updates = operands[2];
  HostTensor indices = broadcastTo(operands[1], updates.shape());
  Lines from(updates.shape(), getAxis());
  Lines to(result.shape(), getAxis());
  for (int64_t line : llvm::seq(from.count())) {
    for (int64_t j : llvm::seq(from.extent)) {
      int64_t source = from.at(line, j);
      int64_t target = to.at(line, clampIndex(indices.integer(source), to.extent));
      if (getMode() == ScatterMode::Set) {
        result.copyElement(target, updates, source);
      } else if (result.isFloat()) {
        result.setReal(target, result.real(target) + updates.real(source));
      } else {
        result.setInteger(target, combineIntegers(Reduction::Sum, result.integer(target),
                                                  updates.integer(source)));
      }
    }
  }
  return single(std::move(result));
}

Values ScatterOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [indices, updates, dy] = exprs(builder, getIndices(), getUpdates(), gradients[0]);
  if (elementCount(updates) == 0) return {dy, Value(), Value()};
  // As in PyTorch, an update gets its target's gradient even if a later one overwrites it.
  Expr dUpdates = broadcast(gather(dy, indices, getAxis()), updates.shape());
  if (getMode() == ScatterMode::Add) return {dy, Value(), dUpdates};
  Expr zeros = full(builder, updates.shape(), dy.elementType(), 0);
  return {scatter(ScatterMode::Set, dy, indices, zeros, getAxis()), Value(), dUpdates};
}

// train.embedding

LogicalResult EmbeddingOp::verify() {
  ArrayRef<int64_t> table = shapeOf(getTable());
  if (table.size() != 2) {
    return emitOpError() << "table must have rank 2, but is " << getTable().getType();
  }
  if (std::optional<int64_t> row = getPaddingIndex(); row && (*row < 0 || *row >= table[0])) {
    return emitOpError() << "padding_index " << *row << " is not one of " << table[0] << " rows";
  }
  Shape shape(shapeOf(getTokens()));
  shape.push_back(table[1]);
  if (failed(verifyType(*this, "result", getResult(), shape, getElementTypeOrSelf(getTable())))) {
    return failure();
  }
  return verifyChoice(*this, elementCount(getTokens()));
}

IndexUse EmbeddingOp::getIndexUse() {
  return {getTokens(), shapeOf(getTable())[0], std::nullopt, "token"};
}

Tensors EmbeddingOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& table = operands[0];
  const HostTensor& tokens = operands[1];
  int64_t width = table.shape()[1];
  HostTensor result = zerosLike(getResult());
  for (int64_t i : llvm::seq(tokens.size())) {
    int64_t row = clampIndex(tokens.integer(i), table.shape()[0]);
    for (int64_t j : llvm::seq(width)) result.copyElement(i * width + j, table, row * width + j);
  }
  return single(std::move(result));
}

Values EmbeddingOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [tokens, dy] = exprs(builder, getTokens(), gradients[0]);
  Expr indices = asColumn(tokens);
  Expr updates = zeroIgnoredRows(flattenRows(dy), indices, getPaddingIndex());
  Expr zeros = full(builder, shapeOf(getTable()), dy.elementType(), 0);
  return {scatter(ScatterMode::Add, zeros, indices, updates, 0), Value()};
}

Values EmbeddingOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [table, tokens] = exprs(builder, getTable(), getTokens());
  return {reshape(gather(table, asColumn(tokens), 0), shapeOf(getResult()))};
}

// train.cross_entropy

LogicalResult CrossEntropyOp::verify() {
  if (failed(verifyRankAtLeast(*this, "logits", getLogits(), 1))) return failure();
  ArrayRef<int64_t> rows = shapeOf(getLogits()).drop_back();
  if (failed(verifyType(*this, "labels", getLabels(), rows, getElementTypeOrSelf(getLabels()))) ||
      failed(verifyType(*this, "result", getResult(), rows, getElementTypeOrSelf(getLogits())))) {
    return failure();
  }
  return verifyChoice(*this, elementCount(rows));
}

IndexUse CrossEntropyOp::getIndexUse() {
  return {getLabels(), shapeOf(getLogits()).back(), getIgnoreIndex(), "label"};
}

Tensors CrossEntropyOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& logits = operands[0];
  Lines rows(logits.shape(), std::ssize(logits.shape()) - 1);
  HostTensor result = zerosLike(getResult());
  for (int64_t row : llvm::seq(rows.count())) {
    int64_t label = operands[1].integer(row);
    if (label == getIgnoreIndex()) continue;
    std::vector<double> line = readLine(logits, rows, row);
    logSoftmax(line);
    result.setReal(row, -line[clampIndex(label, rows.extent)]);
  }
  return single(std::move(result));
}

Values CrossEntropyOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  LogitRows rows(builder, *this);
  int64_t classes = getIndexUse().extent;
  Expr labels = max(toI64(rows.labels), integer(builder, 0));
  labels = min(labels, integer(builder, classes - 1));
  Expr probabilities = rows.weights * (1.0 / rows.total);
  Expr isLabel = compare(Comparison::Eq, iota(builder, {classes}), labels);
  Expr errors = select(isLabel, probabilities - 1.0, probabilities);
  Expr dy = widen(asColumn(Expr(builder, gradients[0])));
  Expr dLogits = zeroIgnoredRows(errors * dy, rows.labels, getIgnoreIndex());
  return {reshape(castLike(dLogits, getLogits()), shapeOf(getLogits())), Value()};
}

Values CrossEntropyOp::decompose(ImplicitLocOpBuilder& builder) {
  LogitRows rows(builder, *this);
  // An ignored label is no index, and a later check of the gather must not take it for one.
  Expr indices = zeroIgnoredRows(rows.labels, rows.labels, getIgnoreIndex());
  Expr picked = widen(gather(flattenRows(Expr(builder, getLogits())), indices, 1));
  Expr losses =
      zeroIgnoredRows(rows.largest - picked + log(rows.total), rows.labels, getIgnoreIndex());
  return {reshape(castLike(losses, getResult()), shapeOf(getResult()))};
}

}  // namespace stepc::train
