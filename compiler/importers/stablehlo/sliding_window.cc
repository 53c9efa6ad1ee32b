#include "compiler/importers/stablehlo/sliding_window.h"

#include <algorithm>

#include "dialects/train/image_ops.h"
#include "dialects/train/verification.h"

namespace stepc::stablehlo {

using namespace mlir;

SlidingWindow::SlidingWindow(SourceOp& op, Shape windowSizes, StringRef inputDilations,
                             StringRef windowDilations)
    : sizes(std::move(windowSizes)) {
  int64_t rank = std::ssize(sizes);
  strides = op.integers("window_strides", rank, 1);
  dilations = op.integers(windowDilations, rank, 1);
  Shape edges = op.integers("padding", 2 * rank, 0);
  for (auto [axis, dilation] : llvm::enumerate(op.integers(inputDilations, rank, 1))) {
    padding.low.push_back(edges[2 * axis]);
    padding.high.push_back(edges[2 * axis + 1]);
    padding.interior.push_back(dilation - 1);
  }
}

void SlidingWindow::insertAxis(int64_t axis) {
  for (Shape* list : {&sizes, &strides, &dilations}) list->insert(list->begin() + axis, 1);
  for (Shape* list : {&padding.low, &padding.high, &padding.interior})
    list->insert(list->begin() + axis, 0);
}

std::optional<Shape> SlidingWindow::countsIn(ArrayRef<int64_t> input) const {
  std::optional<Shape> counts = padding.shapeFor(input);
  if (!counts) return std::nullopt;
  for (auto [count, size, stride, dilation] : llvm::zip_equal(*counts, sizes, strides, dilations)) {
    if (std::min({count, size, stride, dilation}) < 1 || size - 1 > (count - 1) / dilation)
      return std::nullopt;
    count = (count - 1 - (size - 1) * dilation) / stride + 1;
  }
  return isWithinLimits(chain({*counts, taps()})) ? counts : std::nullopt;
}

Shape SlidingWindow::taps() const {
  Shape taps = sizes;
  llvm::erase(taps, 1);
  return taps;
}

Expr SlidingWindow::unfold(Expr input, Expr filler) const {
  Shape counts = *countsIn(input.shape());
  Expr view = padding.apply(input, filler);
  Shape tapAxes;
  for (auto [position, count, size, stride] : llvm::enumerate(counts, sizes, strides)) {
    auto axis = static_cast<int64_t>(position + tapAxes.size());
    int64_t step = count == 1 ? 1 : stride;
    if (size == 1) {
      view = slice(view, axis, 0, count, step);
      continue;
    }
    Shape shape =
        chain({view.shape().take_front(axis), count, size, view.shape().drop_front(axis + 1)});
    view = train::make<train::UnfoldOp>(view.builder(), shape, view.elementType(), view, axis, step,
                                        dilations[position]);
    tapAxes.push_back(axis + 1);
  }
  return permute(view, chain({otherAxes(view.rank(), tapAxes), tapAxes}));
}

std::optional<int64_t> SlidingWindow::scannedAxis(ArrayRef<int64_t> input) const {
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

}  // namespace stepc::stablehlo
