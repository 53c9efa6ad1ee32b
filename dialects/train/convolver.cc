#include "dialects/train/convolver.h"

#include <algorithm>

#include "dialects/train/formulas.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::train {

using namespace mlir;

namespace {

/// A product with fewer rows spends too much of its time on packing the filters.
constexpr int64_t kFewestRows = 128;

// The patches of an image are `[window, tap, batch, window, tap, ..., groups, channels]`.

Shape tapAxes(const Convolver& layer) {
  Shape axes;
  for (int64_t spatial : llvm::seq(std::ssize(layer.windows))) {
    axes.push_back(storedAxis(spatial) + spatial + 1);
  }
  return axes;
}

/// The first window axis, the batch, and the other window axes.
Shape placeAxes(const Convolver& layer) {
  Shape axes;
  for (int64_t tapAxis : tapAxes(layer)) axes.push_back(tapAxis - 1);
  axes.insert(axes.begin() + 1, 2);
  return axes;
}

Shape patchShape(const Convolver& layer, int64_t channels) {
  Shape shape;
  for (const Window& window : layer.windows) shape.append({window.count, window.size});
  shape.insert(shape.begin() + 2, layer.batch);
  shape.append({layer.groups, channels});
  return shape;
}

/// Puts patches in the order `[groups, places..., taps..., channels]`.
Shape matrixOrder(const Convolver& layer) {
  int64_t groupAxis = 2 * std::ssize(layer.windows) + 1;
  Shape order = {groupAxis};
  order.append(placeAxes(layer));
  order.append(tapAxes(layer));
  order.push_back(groupAxis + 1);
  return order;
}

Shape resultShape(const Convolver& layer) {
  Shape shape;
  for (const Window& window : layer.windows) shape.push_back(window.count);
  shape.insert(shape.begin() + 1, layer.batch);
  shape.push_back(layer.groups * layer.features);
  return shape;
}

Expr splitGroups(const Convolver& layer, Expr image) {
  Shape shape(image.shape().drop_back());
  shape.append({layer.groups, image.shape().back() / layer.groups});
  return reshape(image, shape);
}

Expr joinGroups(Expr image) {
  Shape shape(image.shape().drop_back(2));
  shape.push_back(elementCount(image.shape().take_back(2)));
  return reshape(image, shape);
}

Expr patchesOf(const Convolver& layer, Expr image) {
  for (auto [spatial, window] : llvm::enumerate(layer.windows)) {
    image = padToReach(image, 0, storedAxis(spatial), window);
  }
  image = splitGroups(layer, image);
  for (int64_t spatial : llvm::reverse(llvm::seq(std::ssize(layer.windows)))) {
    image = unfold(image, storedAxis(spatial), layer.windows[spatial]);
  }
  return image;
}

/// The places of the result that share a position along its first axis.
int64_t placesInLine(const Convolver& layer) {
  return elementCount(ArrayRef(resultShape(layer)).drop_front().drop_back());
}

/// Whether each line has a product of its own. The filters' gradient is then summed from a part
/// for each line, and those parts must be small beside the patches.
bool goesByLines(const Convolver& layer) {
  return placesInLine(layer) >= std::max(kFewestRows, 2 * layer.features);
}

/// `[groups, products, rows, columns]`, with a row for each place of the result.
Shape matrixShape(const Convolver& layer, int64_t columns) {
  int64_t lines = layer.windows.front().count;
  int64_t products = goesByLines(layer) ? lines : 1;
  return {layer.groups, products, lines / products * placesInLine(layer), columns};
}

/// Copies the patches along all axes but the first. The lines' matrices are overlapping views of
/// that copy.
Expr overlappingPatchMatrices(const Convolver& layer, Expr image) {
  const Window& first = layer.windows.front();
  Convolver across = layer;
  across.windows.front() = {.extent = first.extent, .count = first.reach(), .before = first.before};
  int64_t width = tapCount(across.windows) * layer.channels;
  Expr strips = transpose(patchesOf(across, image), matrixOrder(across));
  strips = reshape(moveAxis(strips, 1, std::ssize(layer.windows) + 1),
                   {layer.groups, placesInLine(layer), first.reach() * width});
  Window row{.extent = first.reach() * width,
             .count = first.count,
             .size = first.size * width,
             .stride = first.stride * width};
  return moveAxis(unfold(strips, 2, row), 2, 1);
}

/// Matrices with a patch in each row.
Expr patchMatrices(const Convolver& layer, Expr image) {
  const Window& first = layer.windows.front();
  if (goesByLines(layer) && first.size > first.stride && first.dilation == 1) {
    return overlappingPatchMatrices(layer, image);
  }
  return reshape(transpose(patchesOf(layer, image), matrixOrder(layer)),
                 matrixShape(layer, tapCount(layer.windows) * layer.channels));
}

Expr resultMatrices(const Convolver& layer, Expr result) {
  result = splitGroups(layer, result);
  return reshape(moveAxis(result, result.rank() - 2, 0), matrixShape(layer, layer.features));
}

Expr filterMatrices(Expr filters) {
  ArrayRef<int64_t> shape = filters.shape();
  return reshape(filters, {shape[0], 1, shape[1] * shape[2], shape[3]});
}

// With one channel in each group the products would be tiny, so kernels multiply the patches.

bool isDepthwise(const Convolver& layer) { return layer.groups > 1 && layer.channels == 1; }

/// The filters of a depthwise layer, to be broadcast against its patches.
Expr filtersByTap(const Convolver& layer, Expr filters) {
  Expr byTap = widen(moveAxis(filters, 1, 0));
  // Padding makes a copy. A kernel would look through the view, and load each lane by itself.
  int64_t taps = tapCount(layer.windows);
  byTap = slice(pad(byTap, scalarLike(byTap, 0), 0, 0, taps + 1), 0, 0, taps);
  return reshape(byTap, withUnitAxes(patchShape(layer, layer.features), placeAxes(layer)));
}

Expr resultByPlace(const Convolver& layer, Expr result) {
  return reshape(widen(result), withUnitAxes(patchShape(layer, layer.features), tapAxes(layer)));
}

Expr finish(Expr sums, Expr bias, Expr like) {
  return castLike(bias ? sums + widen(bias) : sums, like);
}

// With strides of 1 the image's gradient is itself a convolution, by mirrored filters.

bool canMirror(const Convolver& layer) {
  return llvm::all_of(layer.windows, [](const Window& window) { return window.stride == 1; });
}

Convolver mirrored(const Convolver& layer) {
  Convolver mirror{{}, layer.batch, layer.groups, layer.features, layer.channels};
  for (const Window& window : layer.windows) mirror.windows.push_back(window.mirrored());
  return mirror;
}

Expr mirrored(Expr filters) {
  filters = transposeMatrices(filters);
  return filters.shape()[1] == 1 ? filters : apply<ReverseOp>(filters, 1);
}

Expr patchGradients(const Convolver& layer, Expr result, Expr filters) {
  if (isDepthwise(layer)) {
    Expr terms = resultByPlace(layer, result) * filtersByTap(layer, filters);
    return sum(terms, terms.rank() - 1);
  }
  Expr matrices =
      wideMatmul(resultMatrices(layer, result), transposeMatrices(filterMatrices(filters)));
  Shape order = matrixOrder(layer);
  Expr patches =
      reshape(matrices, applyPermutation(ArrayRef(patchShape(layer, layer.channels)), order));
  return transpose(patches, invertPermutationVector(order));
}

}  // namespace

Expr Convolver::convolve(Expr image, Expr filters, Expr bias) const {
  Shape shape = resultShape(*this);
  if (isDepthwise(*this)) {
    Expr terms = widen(patchesOf(*this, image));
    terms = terms * filtersByTap(*this, filters);
    return finish(reshape(sum(terms, tapAxes(*this)), shape), bias, image);
  }
  Expr patches = patchMatrices(*this, image);
  Expr matrices = filterMatrices(filters);
  Expr products = matmul(patches, matrices, bias ? reshape(bias, {groups, 1, 1, features}) : bias);
  return reshape(moveAxis(products, 0, 2), shape);
}

Expr Convolver::spread(Expr result, Expr filters, Expr bias) const {
  if (canMirror(*this)) return mirrored(*this).convolve(result, mirrored(filters), bias);
  Expr image = patchGradients(*this, result, filters);
  for (auto [spatial, window] : llvm::enumerate(windows)) {
    image = addWindows(image, storedAxis(spatial), window);
  }
  return finish(joinGroups(image), bias, result);
}

Expr Convolver::correlate(Expr image, Expr result) const {
  int64_t taps = tapCount(windows);
  if (isDepthwise(*this)) {
    Expr terms = widen(patchesOf(*this, image));
    terms = terms * resultByPlace(*this, result);
    return moveAxis(reshape(sum(terms, placeAxes(*this)), {taps, groups, 1, features}), 0, 1);
  }
  // `spread` needs the result's patches anyway, and then the image's need not be kept.
  bool mirrors = canMirror(*this) && taps > 1 && features <= channels;
  Convolver layer = mirrors ? mirrored(*this) : *this;
  Expr patches = patchMatrices(layer, mirrors ? result : image);
  Expr rows = resultMatrices(layer, mirrors ? image : result);
  Expr sums = sum(wideMatmul(transposeMatrices(rows), patches), 1);
  Expr filters = moveAxis(reshape(sums, {groups, layer.features, taps, layer.channels}), 1, 3);
  return mirrors ? mirrored(filters) : filters;
}

}  // namespace stepc::train
