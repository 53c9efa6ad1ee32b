// Ops that read, write or pad evenly spaced positions.

#include <algorithm>
#include <cstdlib>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// Positions along one axis, in rising order.
struct Range {
  int64_t axis;
  int64_t first;
  int64_t count;
  int64_t step;
  bool isReversed;
};

/// Python's `start:end:step`.
Range rangeOf(int64_t axis, int64_t extent, int64_t start, int64_t end, int64_t step) {
  step = std::clamp(step, -extent - 1, extent + 1);
  int64_t lowest = step < 0 ? -1 : 0;
  auto place = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, lowest, extent + lowest);
  };
  int64_t span = step < 0 ? place(start) - place(end) : place(end) - place(start);
  if (span <= 0) return {axis, 0, 0, 1, false};
  int64_t count = llvm::divideCeilSigned(span, std::abs(step));
  int64_t first = step < 0 ? place(start) + (count - 1) * step : place(start);
  return {axis, first, count, count == 1 ? 1 : std::abs(step), step < 0};
}

/// The starts, the ends and perhaps the steps are the operands from `bounds` on.
SmallVector<Range> rangesOf(Call& op, size_t bounds, bool hasSteps) {
  Integers axes = op.integers("axes");
  Integers starts = op.integers(bounds);
  Integers ends = op.integers(bounds + 1);
  Integers steps = hasSteps ? op.integers(bounds + 2) : Integers(axes.size(), 1);
  op.require(llvm::all_equal({axes.size(), starts.size(), ends.size(), steps.size()}),
             "needs a range for each axis");
  SmallVector<Range> ranges;
  for (auto [axis, start, end, step] : llvm::zip(axes, starts, ends, steps)) {
    axis = op.axis(axis, op[0].rank());
    op.require(step != 0, "a step cannot be 0");
    op.require(llvm::none_of(ranges, [&](const Range& other) { return other.axis == axis; }),
               "names an axis twice");
    if (op.hasFailed()) return {};
    ranges.push_back(rangeOf(axis, op[0].shape()[axis], start, end, step));
  }
  return ranges;
}

/// The shape without the axes that an index, rather than a range, has picked from.
Shape decreased(Call& op, ArrayRef<int64_t> shape, StringRef attribute) {
  Integers axes = op.integers(attribute);
  for (int64_t& axis : axes) {
    axis = op.axis(axis, std::ssize(shape));
    if (op.hasFailed() || !op.require(shape[axis] == 1, "an index is out of range"))
      return Shape(shape);
  }
  return withoutAxes(shape, axes);
}

Expr read(Expr x, ArrayRef<Range> ranges) {
  for (auto [axis, first, count, step, isReversed] : ranges) {
    x = slice(x, axis, first, count, step);
    if (isReversed) x = apply<ReverseOp>(x, axis);
  }
  return x;
}

Exprs plainSlice(Call& op) {
  Expr part = read(op[0], rangesOf(op, 1, /*hasSteps=*/false));
  return {reshape(part, decreased(op, part.shape(), "decrease_axis"))};
}

Exprs write(Call& op, Expr values, size_t bounds) {
  Expr target = op[0];
  SmallVector<Range> ranges = rangesOf(op, bounds, /*hasSteps=*/true);
  Shape part(target.shape());
  for (const Range& range : ranges) part[range.axis] = range.count;
  Shape given = decreased(op, part, "decrease_axes");
  op.require(op.integers("none_axes").empty(), "None is not supported in an assignment's index");
  values = reshape(values, values.shape().drop_while([](int64_t extent) { return extent == 1; }));
  if (op.hasFailed() || !op.stretches(values, given)) return {};

  values = reshape(broadcast(values, given), part);
  Expr isWritten = full(op.builder(), part, op.builder().getI1Type(), 1);
  for (auto [axis, first, count, step, isReversed] : ranges) {
    if (isReversed) values = apply<ReverseOp>(values, axis);
    for (Expr* tensor : {&values, &isWritten})
      *tensor = pad(*tensor, scalarLike(*tensor, 0), axis, first, target.shape()[axis], step);
  }
  return {select(isWritten, values, target)};
}

/// `widths` has the padding before and after each axis.
Exprs padAll(Call& op, ArrayRef<int64_t> widths, Expr padding) {
  Expr x = op[0];
  auto isValid = [](int64_t width) { return width >= 0 && width <= kMaxElements; };
  if (std::ssize(widths) != 2 * x.rank() || !llvm::all_of(widths, isValid))
    return op.refuse("needs two widths for each axis, and none that is negative");
  for (int64_t axis : llvm::seq(x.rank())) {
    int64_t before = widths[2 * axis];
    x = pad(x, padding, axis, before, before + x.shape()[axis] + widths[2 * axis + 1]);
  }
  return {x};
}

/// Its widths start from the last of the three spatial axes.
Exprs padSpace(Call& op) {
  if (op.text("mode") != "constant") return op.refuse("only the mode 'constant' is supported");
  Integers given = op.integers(1);
  if (given.size() != 6) return op.refuse("needs six widths");
  Integers widths = {0, 0, given[4], given[5], given[2], given[3], given[0], given[1]};
  widths.insert(op.text("data_format") == "NCDHW" ? widths.begin() : widths.end(), {0, 0});
  return padAll(op, widths, scalarLike(op[0], op.number("pad_value")));
}

constexpr Lowering kLowerings[] = {
    {"pad", "tt",
     [](Call& op) {
       return padAll(op, op.integers("paddings"), op.scalar(1, op[0].elementType()));
     }},
    {"pad3d", "tk", padSpace},
    {"set_value", "tkkk",
     [](Call& op) {
       return write(op, op.tensor("values", op.integers("shape"), op[0].elementType()), 1);
     }},
    {"set_value_with_tensor", "tskkk", [](Call& op) { return write(op, op[1], 2); }},
    {"slice", "tkk", plainSlice},
    {"strided_slice", "tkkk",
     [](Call& op) -> Exprs { return {read(op[0], rangesOf(op, 1, /*hasSteps=*/true))}; }},
};

}  // namespace

ArrayRef<Lowering> sliceLowerings() { return kLowerings; }

}  // namespace stepc::paddle
