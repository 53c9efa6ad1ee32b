#include "dialects/train/attention.h"

#include <cmath>
#include <utility>
#include <vector>

#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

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
  if (attention.group() > 1) keyShape[last - 2] /= attention.group();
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

HostTensor reshaped(const HostTensor& tensor, ArrayRef<int64_t> shape) {
  return tensor.read(Layout::dense(shape));
}

HostTensor byGroup(const Attention& attention, const HostTensor& rows) {
  return reshaped(rows, attention.groupRows(rows.shape().back()));
}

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

/// Multiplies the rows of each head of queries by the matrix of its head of keys.
HostTensor productByHead(const Attention& attention, const HostTensor& rows,
                         const HostTensor& matrices, Type element, double scale = 1) {
  return reshaped(product(byGroup(attention, rows), matrices, element, scale),
                  attention.queryRows(matrices.shape().back()));
}

/// The probabilities before dropout, in f64.
HostTensor evaluateProbabilities(const Attention& attention, Operands operands) {
  Type f64 = Float64Type::get(attention.op->getContext());
  HostTensor scores =
      productByHead(attention, operands[0], transposed(operands[1]), f64, attention.scale);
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

}  // namespace

int64_t Attention::group() const {
  if (shapeOf(query).size() < 3 || shapeOf(key).size() < 3) return 1;
  int64_t heads = shapeOf(query).drop_back(2).back();
  int64_t keyHeads = shapeOf(key).drop_back(2).back();
  return heads > 0 && keyHeads > 0 && heads % keyHeads == 0 ? heads / keyHeads : 1;
}

Shape Attention::groupRows(int64_t last) const {
  Shape shape(shapeOf(key).drop_back(2));
  shape.append({group() * shapeOf(query).drop_back().back(), last});
  return shape;
}

LogicalResult Attention::verify(Value output) const {
  if (failed(verifyInputs(*this))) return failure();
  return verifyType(op, "result", output, outputShape(), elementType());
}

LogicalResult Attention::verifyBackward(Value output, Value outputGradient,
                                        ValueRange gradients) const {
  if (failed(verifyInputs(*this))) return failure();
  auto fits = [&](StringRef role, Value operand, ArrayRef<int64_t> shape) {
    return succeeded(verifyType(op, role, operand, shape, elementType()));
  };
  return success(fits("output", output, outputShape()) &&
                 fits("output's gradient", outputGradient, outputShape()) &&
                 fits("query's gradient", gradients[0], shapeOf(query)) &&
                 fits("key's gradient", gradients[1], shapeOf(key)) &&
                 fits("value's gradient", gradients[2], shapeOf(value)));
}

bool Attention::canBeBlocked() const {
  Type element = elementType();
  return (element.isF32() || element.isF16() || element.isBF16()) && elementCount(query) != 0 &&
         elementCount(value) != 0;
}

HostTensor Attention::evaluate(Operands operands) const {
  HostTensor kept = evaluateDropout(*this, operands, evaluateProbabilities(*this, operands));
  return productByHead(*this, kept, operands[2], elementType());
}

Tensors Attention::evaluateBackward(Operands operands) const {
  const HostTensor& output = operands.drop_back().back();
  const HostTensor& dOutput = operands.back();
  HostTensor probabilities = evaluateProbabilities(*this, operands);
  HostTensor dScores = evaluateDropout(
      *this, operands,
      productByHead(*this, dOutput, transposed(operands[2]), probabilities.elementType()));
  HostTensor dMask(scoreShape(), scoreType());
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
  auto sumOverQueries = [&](const HostTensor& weights, const HostTensor& vectors, double factor) {
    return product(transposed(byGroup(*this, weights)), byGroup(*this, vectors), elementType(),
                   factor);
  };
  return {productByHead(*this, dScores, operands[1], elementType(), scale),
          sumOverQueries(dScores, operands[0], scale),
          sumOverQueries(evaluateDropout(*this, operands, probabilities), dOutput, 1), dMask};
}

}  // namespace stepc::train
