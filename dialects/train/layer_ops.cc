#include "dialects/train/layer_ops.h"

#include <cmath>
#include <utility>
#include <vector>

#include "dialects/train/formulas.h"
#include "dialects/train/product_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/layer_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerLayerOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/layer_ops.cc.inc"
      >();
}

namespace {

/// An operand of a product with all the batch axes of its result.
HostTensor withBatchAxes(const HostTensor& matrices, ArrayRef<int64_t> resultShape) {
  Shape shape(resultShape.drop_back(2));
  llvm::append_range(shape, matrices.shape().take_back(2));
  return broadcastTo(matrices, shape);
}

/// Whether all the batches share one right-hand matrix, so that they make a single product.
bool isFlattenable(MatmulOp op) {
  return shapeOf(op.getLhs()).size() > 2 && shapeOf(op.getRhs()).size() == 2;
}

Expr flattenAddend(Expr addend, ArrayRef<int64_t> resultShape) {
  if (!addend || addend.rank() == 0) return addend;
  int64_t columns = addend.shape().back();
  if (elementCount(addend) == columns) return reshape(addend, columns);
  return flattenRows(broadcast(addend, resultShape));
}

Expr insertUnitAxis(Expr input, int64_t axis) {
  Shape shape(input.shape());
  shape.insert(shape.begin() + axis, 1);
  return reshape(input, shape);
}

/// layer_norm, or rms_norm, which is the same without centering and bias.
struct Normalization {
  explicit Normalization(LayerNormOp source)
      : op(source),
        input(source.getInput()),
        scale(source.getScale()),
        bias(source.getBias()),
        epsilon(source.getEpsilon()),
        centers(true) {}
  explicit Normalization(RmsNormOp source)
      : op(source),
        input(source.getInput()),
        scale(source.getScale()),
        epsilon(source.getEpsilon()),
        centers(false) {}

  LogicalResult verify() const;
  Tensors evaluate(Operands operands) const;
  Values buildGradients(ImplicitLocOpBuilder& builder, Value gradient) const;
  Values decompose(ImplicitLocOpBuilder& builder) const;

  /// The normalised input, and each row's factor. Both directions build them, and CSE shares them.
  std::pair<Expr, Expr> normalize(ImplicitLocOpBuilder& builder) const;

  Operation* op;
  Value input;
  Value scale;
  Value bias;
  double epsilon;
  bool centers;
};

LogicalResult Normalization::verify() const {
  if (failed(verifyRankAtLeast(op, "input", input, 1))) return failure();
  if (!std::isfinite(epsilon) || epsilon < 0) {
    return op->emitOpError() << "epsilon must be finite and at least 0, not " << epsilon;
  }
  ArrayRef<int64_t> shape = shapeOf(input);
  Type element = getElementTypeOrSelf(input);
  auto fits = [&](StringRef role, Value weights) {
    return succeeded(verifyType(op, role, weights, shape.back(), sameOrWidened(element, weights)));
  };
  return success(fits("scale", scale) && fits("bias", bias) &&
                 succeeded(verifyType(op, "result", op->getResult(0), shape, element)));
}

Tensors Normalization::evaluate(Operands operands) const {
  HostTensor result = operands[0];
  Lines rows(result.shape(), std::ssize(result.shape()) - 1);
  auto count = static_cast<double>(rows.extent);
  for (int64_t row : llvm::seq(rows.count())) {
    std::vector<double> values = readLine(result, rows, row);
    double total = 0;
    for (double value : values) total += value;
    double center = centers ? total / count : 0;
    double squares = 0;
    for (double value : values) squares += (value - center) * (value - center);
    double deviation = std::sqrt(squares / count + epsilon);
    for (int64_t i : llvm::seq(rows.extent)) {
      double value = (values[i] - center) / deviation;
      if (scale) value *= operands[1].real(i);
      if (bias) value += operands.back().real(i);
      result.setReal(rows.at(row, i), value);
    }
  }
  return single(std::move(result));
}

std::pair<Expr, Expr> Normalization::normalize(ImplicitLocOpBuilder& builder) const {
  auto [x] = widenedExprs(builder, input);
  int64_t last = x.rank() - 1;
  if (centers) x = x - mean(x, last);
  Expr factor = rsqrt(mean(x * x, last) + epsilon);
  return {x * factor, factor};
}

Values Normalization::buildGradients(ImplicitLocOpBuilder& builder, Value gradient) const {
  auto [normalized, factor] = normalize(builder);
  auto [weight, dy] = widenedExprs(builder, scale, gradient);
  int64_t last = dy.rank() - 1;
  Expr dNormalized = weight ? dy * weight : dy;
  Expr slope = mean(dNormalized * normalized, last);
  Expr centered = centers ? dNormalized - mean(dNormalized, last) : dNormalized;
  // The sums along rows come before those along columns, so that each kind fuses.
  Values results = {castLike((centered - normalized * slope) * factor, input)};
  if (scale) results.push_back(castLike(sumTo(dy * normalized, shapeOf(scale)), scale));
  if (bias) results.push_back(castLike(sumTo(dy, shapeOf(bias)), bias));
  return results;
}

Values Normalization::decompose(ImplicitLocOpBuilder& builder) const {
  Expr y = normalize(builder).first;
  auto [weight, shift] = widenedExprs(builder, scale, bias);
  if (weight) y = y * weight;
  if (shift) y = y + shift;
  return {castLike(y, input)};
}

}  // namespace

// train.matmul

LogicalResult MatmulOp::verify() {
  if (failed(verifySameElements(*this, {getLhs(), getRhs()})) ||
      (getAddend() && failed(verifySameElements(*this, {getResult(), getAddend()}))) ||
      failed(verifyRankAtLeast(*this, "lhs", getLhs(), 2)) ||
      failed(verifyRankAtLeast(*this, "rhs", getRhs(), 2))) {
    return failure();
  }
  ArrayRef<int64_t> lhs = shapeOf(getLhs());
  ArrayRef<int64_t> rhs = shapeOf(getRhs());
  std::optional<Shape> shape = broadcastShapes(lhs.drop_back(2), rhs.drop_back(2));
  if (!shape || lhs.back() != rhs.drop_back().back()) {
    return emitOpError() << "cannot multiply " << getLhs().getType() << " by "
                         << getRhs().getType();
  }
  shape->append({lhs.drop_back().back(), rhs.back()});
  if (failed(verifyBroadcastsTo(*this, "addend", getAddend(), *shape))) return failure();
  return verifyType(*this, "result", getResult(), *shape,
                    sameOrWidened(getElementTypeOrSelf(getLhs()), getResult()));
}

Tensors MatmulOp::evaluate(Operands operands, const EvaluationContext&) {
  ArrayRef<int64_t> shape = shapeOf(getResult());
  HostTensor lhs = withBatchAxes(operands[0], shape);
  HostTensor rhs = withBatchAxes(operands[1], shape);
  HostTensor result = getAddend() ? broadcastTo(operands[2], shape) : zerosLike(getResult());
  if (result.isFloat()) {
    std::vector<double> sums = multiplyMatrices<double>(lhs, rhs);
    for (int64_t i : llvm::seq(result.size())) result.setReal(i, sums[i] + result.real(i));
  } else {
    std::vector<uint64_t> sums = multiplyMatrices<uint64_t>(lhs, rhs);
    for (int64_t i : llvm::seq(result.size())) result.setInteger(i, sums[i] + result.integer(i));
  }
  return single(std::move(result));
}

Values MatmulOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [lhs, rhs, gradient] = exprs(builder, getLhs(), getRhs(), gradients[0]);
  Expr dy = castLike(gradient, lhs);
  Values results = {matmul(dy, transposeMatrices(rhs))};
  if (isFlattenable(*this)) {
    lhs = flattenRows(lhs);
    dy = flattenRows(dy);
  }
  results.push_back(matmul(transposeMatrices(lhs), dy));
  if (getAddend()) results.push_back(gradients[0]);
  return results;
}

Values MatmulOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [lhs, rhs, addend] = exprs(builder, getLhs(), getRhs(), getAddend());
  ArrayRef<int64_t> shape = shapeOf(getResult());
  Type element = getType().getElementType();
  if (elementCount(lhs) == 0 || elementCount(rhs) == 0) {
    return {addend ? broadcast(addend, shape) : full(builder, shape, element, 0)};
  }
  if (isFlattenable(*this)) {
    Expr rows = flattenRows(lhs);
    auto multiply = element == lhs.elementType() ? matmul : wideMatmul;
    return {reshape(multiply(rows, rhs, flattenAddend(addend, shape)), shape)};
  }
  if (isProductType(element)) return {};
  // [..., m, k, 1] times [..., 1, k, n].
  Expr columns = insertUnitAxis(lhs, lhs.rank());
  Expr terms = columns * insertUnitAxis(rhs, rhs.rank() - 2);
  Expr product = reshape(sum(terms, terms.rank() - 2), shape);
  return {addend ? product + addend : product};
}

// train.linear

LogicalResult LinearOp::verify() {
  if (failed(verifyRankAtLeast(*this, "input", getInput(), 1)) ||
      failed(verifyRankAtLeast(*this, "weight", getWeight(), 2))) {
    return failure();
  }
  ArrayRef<int64_t> input = shapeOf(getInput());
  int64_t features = shapeOf(getWeight()).front();
  Type element = getElementTypeOrSelf(getInput());
  Shape shape = withExtent(input, std::ssize(input) - 1, features);
  return success(
      succeeded(verifyType(*this, "weight", getWeight(), {features, input.back()}, element)) &&
      succeeded(verifyType(*this, "bias", getBias(), features, element)) &&
      succeeded(verifyType(*this, "result", getResult(), shape, element)));
}

Tensors LinearOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  const HostTensor& weight = operands[1];
  Shape rows = {elementCount(input.shape().drop_back()), input.shape().back()};
  std::vector<double> sums = multiplyMatrices<double>(
      input.read(Layout::dense(rows)), weight.read(Layout::dense(weight.shape()).permuted({1, 0})));
  HostTensor result =
      getBias() ? broadcastTo(operands[2], shapeOf(getResult())) : zerosLike(getResult());
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, sums[i] + result.real(i));
  return single(std::move(result));
}

Values LinearOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [input, weight, gradient] = exprs(builder, getInput(), getWeight(), gradients[0]);
  Expr x = flattenRows(input);
  Expr dy = flattenRows(gradient);
  Values results = {reshape(matmul(dy, weight), input.shape()), matmul(transposeMatrices(dy), x)};
  if (getBias()) results.push_back(dy);
  return results;
}

Values LinearOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [input, weight, bias] = exprs(builder, getInput(), getWeight(), getBias());
  Expr x = flattenRows(input);
  return {reshape(matmul(x, transposeMatrices(weight), bias), shapeOf(getResult()))};
}

// train.layer_norm

LogicalResult LayerNormOp::verify() { return Normalization(*this).verify(); }

Tensors LayerNormOp::evaluate(Operands operands, const EvaluationContext&) {
  return Normalization(*this).evaluate(operands);
}

Values LayerNormOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return Normalization(*this).buildGradients(builder, gradients[0]);
}

Values LayerNormOp::decompose(ImplicitLocOpBuilder& builder) {
  return Normalization(*this).decompose(builder);
}

// train.rms_norm

LogicalResult RmsNormOp::verify() { return Normalization(*this).verify(); }

Tensors RmsNormOp::evaluate(Operands operands, const EvaluationContext&) {
  return Normalization(*this).evaluate(operands);
}

Values RmsNormOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return Normalization(*this).buildGradients(builder, gradients[0]);
}

Values RmsNormOp::decompose(ImplicitLocOpBuilder& builder) {
  return Normalization(*this).decompose(builder);
}

}  // namespace stepc::train
