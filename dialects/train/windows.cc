#include "dialects/train/windows.h"

#include <algorithm>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::train {

using namespace mlir;

namespace {

constexpr size_t kMaxSpatialAxes = 3;
/// No size, stride or padding is larger, so that no position overflows.
constexpr int64_t kLargestSetting = int64_t{1} << 20;

LogicalResult verifySettings(Operation* op, StringRef name, std::optional<ArrayRef<int64_t>> values,
                             size_t count, int64_t least) {
  if (!values) return success();
  if (values->size() != count) {
    return op->emitOpError() << name << " must have " << count << " numbers, not "
                             << values->size();
  }
  for (int64_t value : *values) {
    if (least <= value && value <= kLargestSetting) continue;
    return op->emitOpError() << name << " must be from " << least << " to " << kLargestSetting
                             << ", not " << value;
  }
  return success();
}

/// `extent` positions of an axis from `start` on, with `padding` for those that it lacks.
Expr frame(Expr input, double padding, int64_t axis, int64_t start, int64_t extent) {
  int64_t first = std::max<int64_t>(start, 0);
  int64_t kept = std::min(start + extent, input.shape()[axis]) - first;
  if (kept <= 0) {
    return full(input.builder(), withExtent(input.shape(), axis, extent), input.elementType(),
                padding);
  }
  return pad(slice(input, axis, first, kept), scalarLike(input, padding), axis, first - start,
             extent);
}

/// Gives an axis and the next other extents.
Expr reshapePair(Expr input, int64_t axis, ArrayRef<int64_t> extents) {
  Shape shape(input.shape().take_front(axis));
  llvm::append_range(shape, extents);
  llvm::append_range(shape, input.shape().drop_front(axis + 2));
  return reshape(input, shape);
}

}  // namespace

Window Window::mirrored() const {
  return {.extent = count,
          .count = extent,
          .size = size,
          .dilation = dilation,
          .before = span() - 1 - before,
          .after = span() - 1 - after};
}

int64_t tapCount(ArrayRef<Window> windows) {
  int64_t count = 1;
  for (const Window& window : windows) count *= window.size;
  return count;
}

int64_t wholeWindows(const Window& window) {
  int64_t room = window.before + window.extent + window.after - window.span();
  return std::max<int64_t>(llvm::divideFloorSigned(room, window.stride) + 1, 0);
}

LogicalResult Placement::verify() const {
  size_t rank = shapeOf(image).size();
  if (rank < 3 || rank > 2 + kMaxSpatialAxes || shapeOf(result).size() != rank) {
    return op->emitOpError() << "needs images of one rank, from 3 to " << 2 + kMaxSpatialAxes
                             << ", not " << image.getType() << " and " << result.getType();
  }
  if (elementCount(image) == 0 || elementCount(result) == 0) {
    return op->emitOpError("cannot take or give an empty image");
  }
  if (failed(verifySettings(op, "the window", sizes, rank - 2, 1)) ||
      failed(verifySettings(op, "strides", strides, rank - 2, 1)) ||
      failed(verifySettings(op, "padding", padding, 2 * (rank - 2), -kLargestSetting)) ||
      failed(verifySettings(op, "dilations", dilations, rank - 2, 1))) {
    return failure();
  }
  Shape padded(shapeOf(image).take_front(2));
  Shape unfolded = padded;
  for (const Window& window : windows()) {
    padded.push_back(std::max<int64_t>(window.before + window.extent + window.after, 0));
    unfolded.append({window.count, window.span()});
  }
  if (isWithinLimits(padded) && isWithinLimits(unfolded)) return success();
  return op->emitOpError("has a padded image, or windows, of more than 2^40 elements");
}

Windows Placement::windows() const {
  Windows windows;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    windows.push_back({.extent = shapeOf(image)[axis + 2],
                       .count = shapeOf(result)[axis + 2],
                       .size = size,
                       .stride = strides ? (*strides)[axis] : 1,
                       .dilation = dilations && size > 1 ? (*dilations)[axis] : 1,
                       .before = padding ? (*padding)[2 * axis] : 0,
                       .after = padding ? (*padding)[2 * axis + 1] : 0});
  }
  return windows;
}

std::vector<std::vector<Tap>> tapsInside(ArrayRef<Window> windows) {
  if (windows.empty()) return {{Tap{0, 0}}};
  const Window& last = windows.back();
  std::vector<std::vector<Tap>> all;
  for (const std::vector<Tap>& outerTaps : tapsInside(windows.drop_back())) {
    for (int64_t window : llvm::seq(last.count)) {
      std::vector<Tap>& taps = all.emplace_back();
      for (Tap outer : outerTaps) {
        for (int64_t tap : llvm::seq(last.size)) {
          int64_t position = last.position(window, tap);
          if (position < 0 || position >= last.extent) continue;
          taps.push_back({outer.number * last.size + tap, outer.position * last.extent + position});
        }
      }
    }
  }
  return all;
}

Shape channelsFirstOrder(int64_t rank) {
  Shape order = {1, rank - 1};
  for (int64_t spatial : llvm::seq(rank - 2)) order.push_back(storedAxis(spatial));
  return order;
}

Expr toChannelsLast(Expr image) {
  return transpose(image, invertPermutationVector(channelsFirstOrder(image.rank())));
}

Expr toChannelsFirst(Expr image) { return transpose(image, channelsFirstOrder(image.rank())); }

Expr transpose(Expr input, ArrayRef<int64_t> permutation) {
  return make<TransposeOp>(input.builder(), applyPermutation(input.shape(), permutation),
                           input.elementType(), input, permutation);
}

Expr moveAxis(Expr input, int64_t from, int64_t to) {
  auto permutation = llvm::to_vector(llvm::seq(input.rank()));
  permutation.erase(permutation.begin() + from);
  permutation.insert(permutation.begin() + to, from);
  return transpose(input, permutation);
}

Expr padToReach(Expr input, double padding, int64_t axis, const Window& window) {
  return frame(input, padding, axis, -window.before, window.reach());
}

Expr unfold(Expr padded, int64_t axis, const Window& window) {
  Shape shape = withExtent(padded.shape(), axis, window.count);
  shape.insert(shape.begin() + axis + 1, window.size);
  return make<UnfoldOp>(padded.builder(), shape, padded.elementType(), padded, axis, window.stride,
                        window.dilation);
}

// The axis and each window are cut into cells of a stride. Cell `c` of window `w` falls on cell
// `w + c` of the axis, so the sums run along diagonals, which are windows in their turn.
Expr addWindows(Expr taps, int64_t axis, const Window& window) {
  int64_t cell = window.count == 1 ? window.span() : window.stride;
  int64_t cells = llvm::divideCeilSigned(window.span(), cell);
  int64_t sums = window.count + cells - 1;
  taps = pad(taps, scalarLike(taps, 0), axis + 1, 0, cells * cell, window.dilation);
  if (cells > 1) {
    int64_t rows = sums + cells - 1;
    taps = reshapePair(frame(taps, 0, axis, 1 - cells, rows), axis, {rows * cells, cell});
    Window diagonal{.extent = rows * cells,
                    .count = sums,
                    .size = cells,
                    .stride = cells,
                    .dilation = cells - 1,
                    .before = 1 - cells};
    taps = sum(unfold(padToReach(taps, 0, axis, diagonal), axis, diagonal), axis + 1);
    taps = reshapePair(taps, axis, sums);
  }
  return frame(reshapePair(taps, axis, sums * cell), 0, axis, window.before, window.extent);
}

}  // namespace stepc::train
