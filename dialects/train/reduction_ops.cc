#include "dialects/train/reduction_ops.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

#define GET_OP_CLASSES
#include "dialects/train/reduction_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerReductionOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/reduction_ops.cc.inc"
      >();
}

namespace {

LogicalResult verifyReduce(Operation* op, ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> input = shapeOf(op->getOperand(0));
  if (failed(verifyAxes(op, axes, input.size()))) return failure();
  Value result = op->getResult(0);
  Shape shape = withUnitAxes(input, axes);
  if (shapeOf(result).size() != input.size()) {
    for (int64_t axis : llvm::reverse(axes)) shape.erase(shape.begin() + axis);
  }
  return verifyType(op, "result", result, shape, getElementTypeOrSelf(op->getOperand(0)));
}

Tensors evaluateReduce(Reducing op, const HostTensor& input) {
  HostTensor reduced = reduceElements(op.getReduction(), input, op.getAxes());
  return single(reduced.read(Layout::dense(shapeOf(op->getResult(0)))));
}

/// A value with the type of the op's result, but with the reduced axes kept.
template <typename Op>
Expr keepAxes(ImplicitLocOpBuilder& builder, Op op, Value value) {
  return reshape(Expr(builder, value), withUnitAxes(shapeOf(op.getInput()), op.getAxes()));
}

/// The number of elements in each row that a reduction combines.
double rowLength(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes) {
  double length = 1;
  for (int64_t axis : axes) length *= static_cast<double>(shape[axis]);
  return length;
}

Values shareAmongExtremes(ImplicitLocOpBuilder& builder, Reducing op, Value gradient) {
  Expr x(builder, op.getInput());
  Expr dy = widen(keepAxes(builder, op, gradient));
  Expr equals = compare(Comparison::Eq, x, keepAxes(builder, op, op->getResult(0)));
  Expr wins = equals | isNaN(x);
  Expr share = dy / sum(castLike(wins, dy), op.getAxes());
  return {select(wins, castLike(share, x), 0.0)};
}

/// The running sums along axis 1 of three. A masked sum is quadratic, so a long axis is cut into
/// blocks, and the running sums of the blocks' totals are added to theirs.
Expr runningSums(Expr input) {
  constexpr int64_t kBlock = 32;
  ImplicitLocOpBuilder& builder = input.builder();
  auto [outer, extent, inner] = Lines(input.shape(), 1);
  if (extent <= kBlock) {
    Expr ends = iota(builder, {extent, 1, 1});
    Expr counts = compare(Comparison::Le, iota(builder, {extent, 1}), ends);
    Expr terms = select(counts, reshape(input, {outer, 1, extent, inner}), 0.0);
    return reshape(sum(terms, 2), input.shape());
  }
  auto blocks = static_cast<int64_t>(llvm::divideCeil(extent, kBlock));
  Expr zero = scalarLike(input, 0);
  Expr padded = pad(input, zero, 1, 0, blocks * kBlock);
  Expr within = runningSums(reshape(padded, {outer * blocks, kBlock, inner}));
  Expr totals = reshape(slice(within, 1, kBlock - 1, 1), {outer, blocks, inner});
  Expr before = pad(runningSums(slice(totals, 1, 0, blocks - 1)), zero, 1, 1, blocks);
  Expr sums = within + reshape(before, {outer * blocks, 1, inner});
  return slice(reshape(sums, padded.shape()), 1, 0, extent);
}

/// The positions of the first `count` elements in the order of topk, one round for each.
Expr pickInRounds(Expr input, int64_t axis, int64_t count, bool smallest) {
  ImplicitLocOpBuilder& builder = input.builder();
  Reduction best = smallest ? Reduction::Min : Reduction::Max;
  Expr worst = constant(builder, identityOf(best, input.elementType()));
  Expr positions = countAlong(builder, input.rank(), axis, input.shape()[axis]);
  Expr none = integer(builder, input.shape()[axis]);
  auto first = [&](Expr among) {
    return reduce(Reduction::Min, select(among, positions, none), axis);
  };
  Expr nan = isNaN(input);
  Expr numbers = select(nan, worst, input);
  Expr left = full(builder, input.shape(), builder.getI1Type(), 1);
  SmallVector<Expr> picks;
  for (int64_t round = 0; round < count; ++round) {
    Expr extreme = reduce(best, select(left, numbers, worst), axis);
    Expr preferred = first(left & compare(Comparison::Eq, input, extreme));
    Expr other = first(left & nan);
    if (!smallest) std::swap(preferred, other);
    picks.push_back(select(compare(Comparison::Lt, preferred, none), preferred, other));
    left = left & compare(Comparison::Ne, positions, picks.back());
  }
  return concat(picks, axis);
}

/// The same, by counting for each element those that come before it.
Expr pickByRank(Expr input, int64_t axis, int64_t count, bool smallest) {
  ImplicitLocOpBuilder& builder = input.builder();
  auto [outer, extent, inner] = Lines(input.shape(), axis);
  Expr own = reshape(input, {outer, extent, 1, inner});
  Expr other = reshape(input, {outer, 1, extent, inner});
  Expr otherPositions = iota(builder, {extent, 1});
  Expr isEarlier = compare(Comparison::Lt, otherPositions, iota(builder, {extent, 1, 1}));
  Expr low = smallest ? other : own;
  Expr high = smallest ? own : other;
  // Whether low <= high and low < high, with NaN as the largest value.
  Expr atMost = compare(Comparison::Le, low, high);
  atMost = atMost | isNaN(high);
  Expr atLeast = compare(Comparison::Ge, low, high);
  Expr below = apply<NotOp>(atLeast | isNaN(low));
  Expr ranks = sum(cast(select(isEarlier, atMost, below), builder.getI64Type()), 2);
  ranks = reshape(ranks, other.shape());
  Expr hasRank = compare(Comparison::Eq, ranks, iota(builder, {count, 1, 1}));
  return reshape(sum(select(hasRank, otherPositions, 0.0), 2),
                 withExtent(input.shape(), axis, count));
}

}  // namespace

// train.reduce_sum

LogicalResult ReduceSumOp::verify() { return verifyReduce(*this, getAxes()); }

Reduction ReduceSumOp::getReduction() { return Reduction::Sum; }

Tensors ReduceSumOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateReduce(*this, operands[0]);
}

Values ReduceSumOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {broadcast(keepAxes(builder, *this, gradients[0]), shapeOf(getInput()))};
}

// train.reduce_prod

LogicalResult ReduceProdOp::verify() { return verifyReduce(*this, getAxes()); }

Reduction ReduceProdOp::getReduction() { return Reduction::Product; }

Tensors ReduceProdOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateReduce(*this, operands[0]);
}

Values ReduceProdOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  // The product of the other elements, without dividing by zero.
  auto [x] = widenedExprs(builder, getInput());
  Expr isZero = compare(Comparison::Eq, x, 0.0);
  Expr factors = select(isZero, 1.0, x);
  Expr others = reduce(Reduction::Product, factors, getAxes()) / factors;
  Expr zeros = castLike(isZero, x);
  Expr noOtherZero = compare(Comparison::Eq, sum(zeros, getAxes()), zeros);
  Expr dy = widen(keepAxes(builder, *this, gradients[0]));
  return {castLike(dy * select(noOtherZero, others, 0.0), getInput())};
}

// train.reduce_max

LogicalResult ReduceMaxOp::verify() { return verifyReduce(*this, getAxes()); }

Reduction ReduceMaxOp::getReduction() { return Reduction::Max; }

Tensors ReduceMaxOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateReduce(*this, operands[0]);
}

Values ReduceMaxOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return shareAmongExtremes(builder, *this, gradients[0]);
}

// train.reduce_min

LogicalResult ReduceMinOp::verify() { return verifyReduce(*this, getAxes()); }

Reduction ReduceMinOp::getReduction() { return Reduction::Min; }

Tensors ReduceMinOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateReduce(*this, operands[0]);
}

Values ReduceMinOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return shareAmongExtremes(builder, *this, gradients[0]);
}

// train.reduce_mean

LogicalResult ReduceMeanOp::verify() { return verifyReduce(*this, getAxes()); }

Tensors ReduceMeanOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  HostTensor exact(input.shape(), Float64Type::get(getContext()));
  for (int64_t i : llvm::seq(input.size())) exact.setReal(i, input.real(i));
  HostTensor sums = reduceElements(Reduction::Sum, exact, getAxes());
  HostTensor result = zerosLike(getResult());
  double length = rowLength(input.shape(), getAxes());
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, sums.real(i) / length);
  return single(std::move(result));
}

Values ReduceMeanOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  ArrayRef<int64_t> shape = shapeOf(getInput());
  Expr share = widen(keepAxes(builder, *this, gradients[0])) / rowLength(shape, getAxes());
  return {broadcast(castLike(share, getInput()), shape)};
}

Values ReduceMeanOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  return {reshape(castLike(mean(x, getAxes()), getResult()), shapeOf(getResult()))};
}

// train.cumsum

LogicalResult CumsumOp::verify() { return verifyAxis(*this, getAxis()); }

Tensors CumsumOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = operands[0];
  Lines lines(result.shape(), getAxis());
  for (int64_t line : llvm::seq(lines.count())) {
    double real = 0;
    uint64_t whole = 0;
    for (int64_t i : llvm::seq(lines.extent)) {
      int64_t position = lines.at(line, i);
      if (result.isFloat()) {
        result.setReal(position, real += result.real(position));
      } else {
        result.setInteger(position, whole += result.integer(position));
      }
    }
  }
  return single(std::move(result));
}

Values CumsumOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Expr reversed = apply<ReverseOp>(Expr(builder, gradients[0]), getAxis());
  return {apply<ReverseOp>(apply<CumsumOp>(reversed, getAxis()), getAxis())};
}

Values CumsumOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x] = widenedExprs(builder, getInput());
  auto [outer, extent, inner] = Lines(x.shape(), getAxis());
  Expr sums = runningSums(reshape(x, {outer, extent, inner}));
  return {reshape(castLike(sums, getResult()), x.shape())};
}

// train.topk

LogicalResult TopKOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifyRankAtLeast(*this, "values", getValues(), std::ssize(input)))) {
    return failure();
  }
  int64_t count = shapeOf(getValues())[getAxis()];
  if (count > input[getAxis()]) {
    return emitOpError() << "cannot take " << count << " of " << input[getAxis()] << " elements";
  }
  Shape shape = withExtent(input, getAxis(), count);
  if (failed(verifyType(*this, "values", getValues(), shape, getElementTypeOrSelf(getInput())))) {
    return failure();
  }
  return verifyType(*this, "indices", getIndices(), shape, getElementTypeOrSelf(getIndices()));
}

Tensors TopKOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& input = operands[0];
  auto isLess = [&](int64_t a, int64_t b) {
    if (!input.isFloat()) return input.integer(a) < input.integer(b);
    return !std::isnan(input.real(a)) && !(input.real(a) >= input.real(b));
  };
  Tensors results = {zerosLike(getValues()), zerosLike(getIndices())};
  Lines from(input.shape(), getAxis());
  Lines to(results[0].shape(), getAxis());
  for (int64_t line : llvm::seq(from.count())) {
    auto order = llvm::to_vector(llvm::seq(from.extent));
    llvm::stable_sort(order, [&](int64_t a, int64_t b) {
      if (!getSmallest()) std::swap(a, b);
      return isLess(from.at(line, a), from.at(line, b));
    });
    for (int64_t i : llvm::seq(to.extent)) {
      results[0].copyElement(to.at(line, i), input, from.at(line, order[i]));
      results[1].setInteger(to.at(line, i), order[i]);
    }
  }
  return results;
}

Values TopKOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [indices, dy] = exprs(builder, getIndices(), gradients[0]);
  Expr zeros = full(builder, shapeOf(getInput()), dy.elementType(), 0);
  return {scatter(ScatterMode::Add, zeros, indices, dy, getAxis())};
}

Values TopKOp::decompose(ImplicitLocOpBuilder& builder) {
  Expr x(builder, getInput());
  int64_t count = shapeOf(getValues())[getAxis()];
  // Each round adds ops to the program, but ranking takes time quadratic in the axis.
  int64_t mostRounds = std::clamp<int64_t>(x.shape()[getAxis()] / 16, 8, 256);
  auto pick = count > 0 && count <= mostRounds ? pickInRounds : pickByRank;
  Expr indices = pick(x, getAxis(), count, getSmallest());
  return {gather(x, indices, getAxis()), indices};
}

}  // namespace stepc::train
