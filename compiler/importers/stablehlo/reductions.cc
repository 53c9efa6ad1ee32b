// Reductions of whole axes and of windows.

#include "compiler/importers/stablehlo/body.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"
#include "compiler/importers/stablehlo/sliding_window.h"
#include "dialects/train/reduction_ops.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// So many elements are combined one after the other.
constexpr int64_t kLongestFold = 9;

using Combine = function_ref<Exprs(ArrayRef<Expr> sofar, ArrayRef<Expr> next)>;

/// Reduces each row of matrices to one column. Only neighbours are combined, so the order of the
/// operands may matter: an argmax finds the first NaN.
Exprs reduceRows(Combine combine, Exprs rows, ArrayRef<Expr> initial) {
  auto columns = [&](int64_t start, int64_t count, int64_t step) {
    return mapEach(rows, [&](Expr each) { return slice(each, 1, start, count, step); });
  };
  // The odd elements at the rows' ends, from the last one on.
  SmallVector<Exprs> leftovers;
  int64_t length = rows[0].shape()[1];
  for (; length > kLongestFold; length /= 2) {
    if (length % 2 != 0) leftovers.push_back(columns(length - 1, 1, 1));
    rows = combine(columns(0, length / 2, 2), columns(1, length / 2, 2));
  }
  Exprs totals =
      mapEach(initial, [&](Expr each) { return broadcast(each, {rows[0].shape()[0], 1}); });
  for (int64_t column : llvm::seq(length)) totals = combine(totals, columns(column, 1, 1));
  for (const Exprs& leftover : llvm::reverse(leftovers)) totals = combine(totals, leftover);
  return totals;
}

/// Drops all the axes but those that are kept.
Exprs reduceInOrder(Combine combine, ArrayRef<Expr> inputs, ArrayRef<Expr> initial,
                    ArrayRef<int64_t> kept) {
  Shape axes = otherAxes(inputs[0].rank(), kept);
  Shape shape = pick(inputs[0].shape(), kept);
  Shape matrix = {elementCount(shape), elementCount(pick(inputs[0].shape(), axes))};
  Exprs rows =
      mapEach(inputs, [&](Expr x) { return reshape(permute(x, chain({kept, axes})), matrix); });
  return mapEach(reduceRows(combine, rows, initial), [&](Expr x) { return reshape(x, shape); });
}

Exprs reduceWith(const Body& body, ArrayRef<Expr> inputs, ArrayRef<Expr> initial,
                 ArrayRef<int64_t> kept) {
  const std::optional<Reducer>& reducer = body.reducer();
  if (!reducer) return reduceInOrder(body, inputs, initial, kept);
  Expr total = reducer->reduce(inputs[0], otherAxes(inputs[0].rank(), kept));
  total = reshape(total, pick(inputs[0].shape(), kept));
  return {reducer->isIdentity(initial[0]) ? total : reducer->combine(initial[0], total)};
}

/// The operands are the inputs, and then an initial value for each.
std::optional<Body> reductionBody(SourceOp& op) {
  size_t count = op.operands().size() / 2;
  ArrayRef<Expr> initial = op.operands().drop_front(count);
  op.expect(count > 0 && initial.size() == count && haveOneShape(op.operands().take_front(count)) &&
                haveOneShape(initial) && initial[0].rank() == 0,
            "it needs inputs of one shape, and a scalar for each to start from");
  return Body::of(op, count);
}

Exprs convertReduce(SourceOp& op) {
  std::optional<Body> body = reductionBody(op);
  if (!body) return {};
  Exprs inputs = body->operands(0);
  Shape kept = otherAxes(inputs[0].rank(), op.axes("dimensions", inputs[0].rank()));
  if (op.hasFailed()) return {};
  return reduceWith(*body, inputs, body->operands(inputs.size()), kept);
}

Expr scan(const Reducer& reducer, Expr input, int64_t axis) {
  if (reducer.reduction == train::Reduction::Sum) return train::apply<train::CumsumOp>(input, axis);
  int64_t extent = input.shape()[axis];
  for (int64_t reach = 1; reach < extent; reach *= 2) {
    Expr later = reducer.combine(slice(input, axis, 0, extent - reach),
                                 slice(input, axis, reach, extent - reach));
    input = train::concat({slice(input, axis, 0, reach), later}, axis);
  }
  return input;
}

SlidingWindow poolingWindow(SourceOp& op) {
  return {op, op.integers("window_dimensions", op.operand(0).rank(), 1), "base_dilations",
          "window_dilations"};
}

Exprs convertReduceWindow(SourceOp& op) {
  std::optional<Body> body = reductionBody(op);
  if (!body) return {};
  Exprs inputs = body->operands(0);
  Exprs initial = body->operands(inputs.size());
  ArrayRef<int64_t> shape = inputs[0].shape();
  SlidingWindow window = poolingWindow(op);
  if (op.hasFailed()) return {};
  const std::optional<Reducer>& reducer = body->reducer();
  std::optional<int64_t> axis = window.scannedAxis(shape);
  if (axis && reducer && reducer->isIdentity(initial[0])) {
    if (window.padding.high[*axis] == 0) return {scan(*reducer, inputs[0], *axis)};
    return {reverse(scan(*reducer, reverse(inputs[0], *axis), *axis), *axis)};
  }
  if (!op.expect(window.countsIn(shape).has_value(), "its window does not fit its inputs"))
    return {};
  for (auto [input, filler] : llvm::zip_equal(inputs, initial))
    input = window.unfold(input, filler);
  return reduceWith(*body, inputs, initial, otherAxes(std::ssize(shape), {}));
}

/// The position in the operand of the element that each window selects, or -1 for one of padding.
Expr selectedPositions(SourceOp& op, const SlidingWindow& window) {
  Expr input = op.operand(0);
  Exprs nothing = {scalarLike(input, 0), train::integer(op.builder(), -1)};
  Exprs windows = {window.unfold(input, nothing[0]),
                   window.unfold(train::iota(op.builder(), input.shape()), nothing[1])};
  auto choose = [&](ArrayRef<Expr> held, ArrayRef<Expr> next) -> Exprs {
    Expr prefersHeld = applyPredicate(op, {held[0], next[0]});
    if (!prefersHeld) return Exprs(next);
    Expr stays = compare(Comparison::Lt, next[1], 0.0) |
                 (compare(Comparison::Ge, held[1], 0.0) & prefersHeld);
    return {select(stays, held[0], next[0]), select(stays, held[1], next[1])};
  };
  return reduceInOrder(choose, windows, nothing, otherAxes(input.rank(), {}))[1];
}

/// The gradient of a pooling that takes extremes.
Exprs convertSelectAndScatter(SourceOp& op) {
  auto [input, source, initial] = std::tuple(op.operand(0), op.operand(1), op.operand(2));
  SlidingWindow window = poolingWindow(op);
  op.expect(op->getNumRegions() == 2 && initial.rank() == 0 &&
                source.elementType() == initial.elementType(),
            "it needs two regions, and a scalar of its source's type to start from");
  if (!op.expect(window.countsIn(input.shape()) == Shape(source.shape()) &&
                     input.shape() == op.resultType().getShape(),
                 "its window does not fit its shapes")) {
    return {};
  }
  std::optional<Reducer> reducer = Reducer::match(op->getRegion(1));
  if (!reducer || reducer->reduction != train::Reduction::Sum ||
      signless(reducer->element) != source.elementType()) {
    return op.refuse("is supported only where it adds, in its source's type");
  }
  Expr positions = reshape(selectedPositions(op, window), elementCount(source));
  Expr updates =
      select(compare(Comparison::Lt, positions, 0.0), -0.0, reshape(source, positions.shape()));
  Expr sums = scatter(train::ScatterMode::Add, broadcast(initial, elementCount(input)),
                      clampIndices(positions, elementCount(input)), updates, 0);
  return {reshape(sums, input.shape())};
}

}  // namespace

void addReductionRules(Rules& rules) {
  rules.insert({
      {"stablehlo.reduce", {Rule::kVariadic, convertReduce}},
      {"stablehlo.reduce_window", {Rule::kVariadic, convertReduceWindow}},
      {"stablehlo.select_and_scatter", {3, convertSelectAndScatter}},
  });
}

}  // namespace stepc::stablehlo
