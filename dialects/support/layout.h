// Strided layouts: the one kind of index map in stepc. Transposes, slices, broadcasts and reshapes
// are all layouts, so looking through any chain of them is composition.

#ifndef STEPC_DIALECTS_SUPPORT_LAYOUT_H_
#define STEPC_DIALECTS_SUPPORT_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "dialects/support/shape.h"
#include "llvm/ADT/ArrayRef.h"

namespace stepc {

/// Cuts one axis in two, of which the second has the extent `inner`.
struct AxisSplit {
  int64_t axis;
  int64_t inner;
};

/// Maps each point of `shape` to the position `offset + Σ point[i] * strides[i]`. Strides are never
/// negative, and that of an axis of extent 1 is kept at 0, so that equal maps compare equal.
class Layout {
 public:
  Layout() = default;
  Layout(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t offset = 0);

  /// Row-major order.
  static Layout dense(llvm::ArrayRef<int64_t> shape, int64_t offset = 0);

  llvm::ArrayRef<int64_t> shape() const { return shape_; }
  llvm::ArrayRef<int64_t> strides() const { return strides_; }
  int64_t offset() const { return offset_; }
  int64_t rank() const { return static_cast<int64_t>(shape_.size()); }
  int64_t size() const { return elementCount(shape_); }

  /// One past the largest position, or the offset if there are no points.
  int64_t end() const;
  /// Whether the points, in row-major order, have consecutive positions.
  bool isDense() const;
  /// Whether no two points share a position. It may answer false for interleaved axes.
  bool isInjective() const;

  Layout shifted(int64_t distance) const { return {shape_, strides_, offset_ + distance}; }
  Layout permuted(llvm::ArrayRef<int64_t> permutation) const;
  /// Keeps `extent` points of an axis, `step` apart, from `start` on.
  Layout sliced(int64_t axis, int64_t start, int64_t extent, int64_t step = 1) const;
  /// Broadcasts as NumPy does.
  Layout broadcastTo(llvm::ArrayRef<int64_t> shape) const;
  Layout split(AxisSplit split) const;
  /// The same map of row-major points, with as few axes as possible.
  Layout coalesced() const;

  /// Takes this layout's positions as row-major point numbers of `inner`, and maps on to inner's
  /// positions. Fails if no strides can express that.
  std::optional<Layout> through(const Layout& inner) const;
  /// A split of this layout that `through(inner)` needs. If it fails and there is none, no split
  /// can help.
  std::optional<AxisSplit> splitNeededThrough(const Layout& inner) const;

  /// False only if the two share no position.
  bool mayOverlap(const Layout& other) const;

  bool operator==(const Layout&) const = default;

 private:
  Shape shape_;
  Shape strides_;
  int64_t offset_ = 0;
};

/// Whether `strides` and `offset` make a layout of `shape` whose positions all lie in [0, size).
/// Unlike Layout itself, it is safe on any input.
bool isLayoutWithin(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t offset,
                    int64_t size);

}  // namespace stepc

#endif  // STEPC_DIALECTS_SUPPORT_LAYOUT_H_
