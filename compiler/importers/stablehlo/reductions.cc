// Reductions of whole axes and of windows.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/body.h"
#include "compiler/importers/stablehlo/rules.h"
#include "dialects/train/reduction_ops.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// So many elements are combined one after the other.
constexpr int64_t kLongestFold = 8;
constexpr int64_t kLargestWindow = 256;

/// The operands are the inputs, and then an initial value for each.
std::optional<Body> reductionBody(SourceOp& op) {
  size_t count = op.operands().size() / 2;
  ArrayRef<Expr> initial = op.operands().drop_front(count);
  op.expect(count > 0 && initial.size() == count && haveOneShape(op.operands().take_front(count)) &&
                haveOneShape(initial) && initial[0].rank() == 0,
            "it needs inputs of one shape, and a scalar for each to start from");
  return Body::of(op, count);
}

Exprs sliceEach(ArrayRef<Expr> tensors, int64_t axis, int64_t start, int64_t extent,
                int64_t step = 1) {
  return mapEach(tensors, [&](Expr each) { return slice(each, axis, start, extent, step); });
}

/// Reduces each row of matrices to one column. Only neighbours are combined, so the body need not
/// be commutative: an argmax finds the first NaN.
Exprs reduceRows(const Body& body, Exprs rows, Exprs initial) {
  // The odd elements at the rows' ends, from the last one on.
  SmallVector<Exprs> leftovers;
  int64_t length = rows[0].shape()[1];
  for (; length > kLongestFold; length /= 2) {
    if (length % 2 != 0) leftovers.push_back(sliceEach(rows, 1, length - 1, 1));
    rows = body(sliceEach(rows, 1, 0, length / 2, 2), sliceEach(rows, 1, 1, length / 2, 2));
  }
  Exprs totals =
      mapEach(initial, [&](Expr each) { return broadcast(each, {rows[0].shape()[0], 1}); });
  for (int64_t column : llvm::seq(length)) totals = body(totals, sliceEach(rows, 1, column, 1));
  for (const Exprs& leftover : llvm::reverse(leftovers)) totals = body(totals, leftover);
  return totals;
}

Exprs convertReduce(SourceOp& op) {
  std::optional<Body> body = reductionBody(op);
  if (!body) return {};
  Exprs inputs = body->operands(0);
  Exprs initial = body->operands(inputs.size());
  Shape axes = op.axes("dimensions", inputs[0].rank());
  if (op.hasFailed()) return {};
  llvm::sort(axes);
  Shape kept = otherAxes(inputs[0].rank(), axes);
  Shape shape = pick(inputs[0].shape(), kept);
  if (const std::optional<Reducer>& reducer = body->reducer()) {
    Expr total = reshape(reducer->reduce(inputs[0], axes), shape);
    return {reducer->isIdentity(initial[0]) ? total : reducer->combine(initial[0], total)};
  }
  Shape matrix = {elementCount(shape), elementCount(pick(inputs[0].shape(), axes))};
  Exprs rows = mapEach(
      inputs, [&](Expr each) { return reshape(permute(each, chain({kept, axes})), matrix); });
  return mapEach(reduceRows(*body, rows, initial), [&](Expr each) { return reshape(each, shape); });
}

struct Window {
  Window(SourceOp& op, int64_t rank)
      : sizes(op.integers("window_dimensions", rank)),
        strides(op.integers("window_strides", rank, 1)),
        dilations(op.integers("window_dilations", rank, 1)) {
    Shape edges = op.integers("padding", 2 * rank, 0);
    for (auto [axis, dilation] : llvm::enumerate(op.integers("base_dilations", rank, 1))) {
      padding.low.push_back(edges[2 * axis]);
      padding.high.push_back(edges[2 * axis + 1]);
      padding.interior.push_back(dilation - 1);
    }
  }

  /// How many windows fit along each axis, unless the numbers are unsound or none does.
  std::optional<Shape> countsIn(ArrayRef<int64_t> input) const {
    std::optional<Shape> counts = padding.shapeFor(input);
    if (!counts) return std::nullopt;
    for (auto [count, size, stride, dilation] : llvm::zip(*counts, sizes, strides, dilations)) {
      if (std::min({count, size, stride, dilation}) < 1 || size - 1 > (count - 1) / dilation)
        return std::nullopt;
      count = (count - 1 - (size - 1) * dilation) / stride + 1;
    }
    return counts;
  }

  /// The axis, if each window holds all the elements up to one, or from one on, along it.
  std::optional<int64_t> scannedAxis(ArrayRef<int64_t> input) const {
    std::optional<int64_t> scanned;
    for (auto [axis, size, low, high] : llvm::enumerate(sizes, padding.low, padding.high)) {
      if (strides[axis] != 1 || dilations[axis] != 1 || padding.interior[axis] != 0 ||
          std::min(low, high) != 0 || low + high != size - 1) {
        return std::nullopt;
      }
      if (size == 1) continue;
      if (scanned || size != input[axis]) return std::nullopt;
      scanned = axis;
    }
    return scanned;
  }

  Shape sizes;
  Shape strides;
  Shape dilations;
  Padding padding;
};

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

/// Takes one strided slice for each element of the window.
Exprs foldWindows(const Body& body, const Window& window, ArrayRef<int64_t> counts, Exprs inputs,
                  Exprs totals) {
  for (auto [input, filler] : llvm::zip_equal(inputs, totals))
    input = window.padding.apply(input, filler);
  SmallVector<int64_t> weights = computeSuffixProduct(window.sizes);
  for (int64_t element : llvm::seq(elementCount(window.sizes))) {
    Exprs next = inputs;
    for (auto [axis, offset] : llvm::enumerate(delinearize(element, weights))) {
      next = sliceEach(next, axis, offset * window.dilations[axis], counts[axis],
                       window.strides[axis]);
    }
    totals = body(totals, next);
  }
  return totals;
}

Exprs convertReduceWindow(SourceOp& op) {
  std::optional<Body> body = reductionBody(op);
  if (!body) return {};
  Exprs inputs = body->operands(0);
  Exprs initial = body->operands(inputs.size());
  Window window(op, inputs[0].rank());
  std::optional<Shape> counts = window.countsIn(inputs[0].shape());
  if (!op.expect(counts.has_value(), "its window does not fit its inputs")) return {};
  const std::optional<Reducer>& reducer = body->reducer();
  std::optional<int64_t> axis = window.scannedAxis(inputs[0].shape());
  if (axis && reducer && reducer->isIdentity(initial[0])) {
    if (window.padding.high[*axis] == 0) return {scan(*reducer, inputs[0], *axis)};
    return {reverse(scan(*reducer, reverse(inputs[0], *axis), *axis), *axis)};
  }
  if (elementCount(window.sizes) > kLargestWindow) {
    return op.refuse("is supported with windows of up to " + Twine(kLargestWindow) +
                     " elements, and as a cumulative sum, product, maximum or minimum");
  }
  return foldWindows(*body, window, *counts, inputs, initial);
}

}  // namespace

void addReductionRules(Rules& rules) {
  rules.insert({
      {"stablehlo.reduce", {Rule::kVariadic, convertReduce}},
      {"stablehlo.reduce_window", {Rule::kVariadic, convertReduceWindow}},
  });
}

}  // namespace stepc::stablehlo
