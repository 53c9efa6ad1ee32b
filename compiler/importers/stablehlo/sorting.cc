// The ops that order elements.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/body.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/reference.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// A sort compares every pair of a line's elements.
constexpr int64_t kMostComparisons = int64_t{1} << 32;

/// Whether the comparator holds of the inputs in one shape and in another.
Expr comparePairs(SourceOp& op, ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  Exprs arguments;
  for (Expr input : op.operands()) arguments.append({reshape(input, lhs), reshape(input, rhs)});
  return applyPredicate(op, arguments);
}

/// Each element's place is the number of those that go before it, so the sort is stable.
Exprs convertSort(SourceOp& op) {
  if (!op.expect(!op.operands().empty() && haveOneShape(op.operands()) && op->getNumRegions() == 1,
                 "it needs inputs of one shape, and a comparator")) {
    return {};
  }
  ArrayRef<int64_t> shape = op.operand(0).shape();
  int64_t axis = op->getAttr("dimension") ? op.integer("dimension") : -1;
  if (axis < 0) axis += std::ssize(shape);
  op.expect(shape == op.resultType().getShape(), "its result has another shape");
  if (!op.expect(areAxes(axis, std::ssize(shape)), "dimension must be one of its axes")) return {};
  auto [outer, extent, inner] = train::Lines(shape, axis);
  if (extent > kMostComparisons / std::max<int64_t>(elementCount(shape), 1))
    return op.refuse("is too large: stepc compares every pair of elements along the axis");

  Shape own = {outer, extent, 1, inner};
  Shape other = {outer, 1, extent, inner};
  Expr otherFirst = comparePairs(op, other, own);
  Expr ownFirst = comparePairs(op, own, other);
  if (!ownFirst) return {};
  ImplicitLocOpBuilder& builder = op.builder();
  Expr positions = train::iota(builder, {extent, 1});
  Expr isEarlier = compare(Comparison::Lt, positions, train::iota(builder, {extent, 1, 1}));
  Expr precedes = select(compare(Comparison::Eq, otherFirst, ownFirst), isEarlier, otherFirst);
  precedes = broadcast(castLike(precedes, positions), {outer, extent, extent, inner});
  Shape lines = {outer, extent, inner};
  Expr places = clampIndices(reshape(sum(precedes, 2), lines), extent);
  positions = broadcast(positions, lines);
  Expr order = scatter(train::ScatterMode::Set, positions, places, positions, 1);
  order = clampIndices(reshape(order, shape), extent);
  return mapEach(op.operands(), [&](Expr input) { return gather(input, order, axis); });
}

Exprs convertTopK(SourceOp& op) {
  Expr input = op.operand(0);
  ArrayRef<int64_t> shape = op.resultType().getShape();
  int64_t last = input.rank() - 1;
  if (!op.expect(last >= 0 && std::ssize(shape) == input.rank() && shape[last] > 0 &&
                     shape[last] <= input.shape()[last] &&
                     shape.drop_back() == input.shape().drop_back(),
                 "its result does not fit its operand")) {
    return {};
  }
  ImplicitLocOpBuilder& builder = op.builder();
  Expr keys = orderKeys(input, op.operandType(0).getElementType());
  if (widthOf(keys) == 1) keys = cast(keys, builder.getI8Type());
  auto topK = builder.create<train::TopKOp>(RankedTensorType::get(shape, keys.elementType()),
                                            RankedTensorType::get(shape, builder.getI64Type()),
                                            keys.value(), last, /*smallest=*/false);
  Expr indices(builder, topK.getIndices());
  return {gather(input, indices, last), cast(indices, builder.getI32Type())};
}

}  // namespace

void addSortingRules(Rules& rules) {
  rules.insert({
      {"stablehlo.sort", {Rule::kVariadic, convertSort}},
      {"chlo.top_k", {1, convertTopK}},
      {"stablehlo.custom_call @mhlo.topk", {1, convertTopK}},
  });
}

}  // namespace stepc::stablehlo
