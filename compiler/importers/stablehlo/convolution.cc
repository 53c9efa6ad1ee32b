// A convolution is the product of its input's windows with its filters. That serves every layout
// and dilation, and so also the convolutions that are gradients.

#include <array>

#include "compiler/importers/stablehlo/products.h"
#include "compiler/importers/stablehlo/rules.h"
#include "compiler/importers/stablehlo/sliding_window.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// The axes that a list such as "b, 0, 1, f" calls `first`, 0, 1... and `last`.
Shape axesInOrder(StringRef list, StringRef first, StringRef last) {
  auto names = llvm::map_to_vector(llvm::split(list, ','), [](StringRef x) { return x.trim(); });
  auto find = [&](StringRef name) -> int64_t { return llvm::find(names, name) - names.begin(); };
  Shape axes = {find(first)};
  for (int64_t spatial = 0; spatial + 2 < std::min(std::ssize(names), kMaxRank); ++spatial)
    axes.push_back(find(std::to_string(spatial)));
  axes.push_back(find(last));
  return axes;
}

/// Reads `#stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>`, as the permutations that put the
/// channels of the input, the filters and the result last, after their spatial axes.
std::array<Shape, 3> readLayouts(SourceOp& op) {
  auto numbers = op->getAttrOfType<OpaqueAttr>("dimension_numbers");
  StringRef text = numbers ? numbers.getAttrData() : "";
  auto next = [&](StringRef first, StringRef last, ShapedType type) {
    auto [list, rest] = text.split('[').second.split(']');
    text = rest;
    Shape axes = axesInOrder(list, first, last);
    op.expect(areAxes(axes, list.count(',') + 1) && areAxes(axes, type.getRank()) &&
                  std::ssize(axes) == type.getRank() && type.getRank() == op.operand(0).rank(),
              "dimension_numbers must name each axis once");
    return axes;
  };
  return {next("b", "f", op.operandType(0)), next("o", "i", op.operandType(1)),
          next("b", "f", op.resultType())};
}

Expr reverseFilters(SourceOp& op, Expr filters) {
  Attribute reversal = op->getAttr("window_reversal");
  if (!reversal) return filters;
  SmallVector<bool> flags;
  if (auto array = dyn_cast<DenseBoolArrayAttr>(reversal))
    llvm::append_range(flags, array.asArrayRef());
  if (!op.expect(std::ssize(flags) == filters.rank() - 2,
                 "window_reversal must hold a boolean for each spatial axis")) {
    return filters;
  }
  for (auto [spatial, isReversed] : llvm::enumerate(flags)) {
    if (isReversed) filters = reverse(filters, static_cast<int64_t>(spatial) + 1);
  }
  return filters;
}

/// Cuts an axis into equal runs, which a new first axis counts.
Expr splitGroups(Expr input, int64_t axis, int64_t groups) {
  ArrayRef<int64_t> shape = input.shape();
  input = reshape(input, chain({shape.take_front(axis), groups, shape[axis] / groups,
                                shape.drop_front(axis + 1)}));
  return permute(input, chain({axis, otherAxes(input.rank(), axis)}));
}

Exprs convertConvolution(SourceOp& op) {
  auto [imageOrder, filterOrder, resultOrder] = readLayouts(op);
  int64_t featureGroups = op.integer("feature_group_count");
  int64_t batchGroups = op.integer("batch_group_count");
  if (!op.expect(std::min(featureGroups, batchGroups) == 1, "it may have groups of one kind"))
    return {};
  Expr image = permute(op.operand(0), imageOrder);
  Expr filters = reverseFilters(op, permute(op.operand(1), filterOrder));
  int64_t groups = featureGroups * batchGroups;
  int64_t rank = image.rank();
  int64_t groupedAxis = batchGroups > 1 ? 0 : rank - 1;
  SlidingWindow window(op, Shape(filters.shape().drop_front().drop_back()), "lhs_dilation",
                       "rhs_dilation");
  if (!op.expect(image.shape()[groupedAxis] % groups == 0 && filters.shape()[0] % groups == 0 &&
                     image.shape().back() / featureGroups == filters.shape().back(),
                 "its channels do not fit its filters and groups")) {
    return {};
  }

  // [group, sample, spatial..., channel] and [group, filter, spatial..., channel].
  image = splitGroups(image, groupedAxis, groups);
  filters = splitGroups(filters, 0, groups);
  for (int64_t axis : Shape{0, 1, rank}) window.insertAxis(axis);
  Shape shape = pick(op.resultType().getShape(), resultOrder);
  std::optional<Shape> counts = window.countsIn(image.shape());
  if (!op.expect(counts && shape == chain({ArrayRef(*counts).slice(1, rank - 1),
                                           filters.shape()[1] * groups}),
                 "its window does not fit its shapes")) {
    return {};
  }
  Expr windows = window.unfold(image, scalarLike(image, 0));
  filters = reshape(filters, chain({groups, filters.shape()[1], window.taps(), counts->back()}));
  auto tapAxes = llvm::to_vector(llvm::seq(rank + 1, windows.rank()));
  Expr product = contract(op, {windows, {0}, chain({tapAxes, rank})},
                          {filters, {0}, otherAxes(filters.rank(), {0, 1})});
  product = permute(product, chain({otherAxes(rank + 1, {0, rank}), {0, rank}}));
  return {permute(reshape(product, shape), invertPermutationVector(resultOrder))};
}

}  // namespace

void addConvolutionRules(Rules& rules) { rules["stablehlo.convolution"] = {2, convertConvolution}; }

}  // namespace stepc::stablehlo
