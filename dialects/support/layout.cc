#include "dialects/support/layout.h"

#include <algorithm>
#include <utility>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

namespace stepc {
namespace {

/// The point of `shape` that has this row-major number. The first coordinate is unbounded.
Shape coordinatesOf(int64_t number, llvm::ArrayRef<int64_t> shape) {
  Shape coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = axis == 0 ? number : number % shape[axis];
    number /= shape[axis];
  }
  return coordinates;
}

/// The positions of a layout modulo `period`, as a range, if they do not wrap around.
std::optional<std::pair<int64_t, int64_t>> residues(const Layout& layout, int64_t period) {
  int64_t first = layout.offset() % period;
  int64_t last = first;
  for (auto [extent, stride] : llvm::zip(layout.shape(), layout.strides())) {
    last += (extent - 1) * (stride % period);
  }
  if (last >= period) return std::nullopt;
  return std::pair(first, last);
}

}  // namespace

Layout::Layout(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t offset)
    : shape_(shape), strides_(strides), offset_(offset) {
  for (auto [extent, stride] : llvm::zip_equal(shape_, strides_)) {
    if (extent == 1) stride = 0;
  }
}

Layout Layout::dense(llvm::ArrayRef<int64_t> shape, int64_t offset) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return {shape, strides, offset};
}

int64_t Layout::end() const {
  if (size() == 0) return offset_;
  int64_t last = offset_;
  for (auto [extent, stride] : llvm::zip(shape_, strides_)) last += (extent - 1) * stride;
  return last + 1;
}

bool Layout::isDense() const { return size() == 0 || *this == dense(shape_, offset_); }

bool Layout::isInjective() const {
  if (size() == 0) return true;
  llvm::SmallVector<std::pair<int64_t, int64_t>> axes;
  for (auto [extent, stride] : llvm::zip(shape_, strides_)) {
    if (extent > 1) axes.emplace_back(stride, extent);
  }
  llvm::sort(axes);
  int64_t reach = 0;
  for (auto [stride, extent] : axes) {
    if (stride <= reach) return false;
    reach += (extent - 1) * stride;
  }
  return true;
}

Layout Layout::permuted(llvm::ArrayRef<int64_t> permutation) const {
  Layout result = *this;
  for (auto [to, from] : llvm::enumerate(permutation)) {
    result.shape_[to] = shape_[from];
    result.strides_[to] = strides_[from];
  }
  return result;
}

Layout Layout::sliced(int64_t axis, int64_t start, int64_t extent, int64_t step) const {
  Shape shape = shape_;
  Shape strides = strides_;
  shape[axis] = extent;
  if (extent > 1) strides[axis] *= step;
  return {shape, strides, offset_ + (extent == 0 ? 0 : start * strides_[axis])};
}

Layout Layout::broadcastTo(llvm::ArrayRef<int64_t> shape) const {
  Shape strides(shape.size() - shape_.size(), 0);
  llvm::append_range(strides, strides_);
  return {shape, strides, offset_};
}

Layout Layout::split(AxisSplit split) const {
  Shape shape = shape_;
  Shape strides = strides_;
  shape[split.axis] /= split.inner;
  strides[split.axis] *= split.inner;
  shape.insert(shape.begin() + split.axis + 1, split.inner);
  strides.insert(strides.begin() + split.axis + 1, strides_[split.axis]);
  return {shape, strides, offset_};
}

Layout Layout::coalesced() const {
  Shape shape;
  Shape strides;
  for (auto [extent, stride] : llvm::zip(shape_, strides_)) {
    if (extent == 1) continue;
    if (!shape.empty() && strides.back() == extent * stride) {
      shape.back() *= extent;
      strides.back() = stride;
    } else {
      shape.push_back(extent);
      strides.push_back(stride);
    }
  }
  return {shape, strides, offset_};
}

// A step along one of this layout's axes is a fixed step in inner's coordinates, as long as no
// coordinate ever carries into the next.
std::optional<Layout> Layout::through(const Layout& inner) const {
  if (size() == 0) return dense(shape_, inner.offset_);
  Layout target = inner.coalesced();
  auto position = [&](llvm::ArrayRef<int64_t> coordinates) {
    int64_t sum = 0;
    for (auto [coordinate, stride] : llvm::zip(coordinates, target.strides_)) {
      sum += coordinate * stride;
    }
    return sum;
  };
  Shape reach = coordinatesOf(offset_, target.shape_);
  int64_t offset = target.offset_ + position(reach);
  Shape strides;
  for (auto [extent, stride] : llvm::zip(shape_, strides_)) {
    Shape step = coordinatesOf(stride, target.shape_);
    strides.push_back(position(step));
    for (auto [furthest, distance] : llvm::zip(reach, step)) furthest += (extent - 1) * distance;
  }
  for (auto [furthest, extent] : llvm::zip(reach, target.shape_)) {
    if (furthest >= extent) return std::nullopt;
  }
  return Layout(shape_, strides, offset);
}

std::optional<AxisSplit> Layout::splitNeededThrough(const Layout& inner) const {
  if (size() == 0) return std::nullopt;
  Layout rows = dense(inner.coalesced().shape_);
  for (int64_t axis : llvm::seq(rank())) {
    int64_t stride = strides_[axis];
    for (int64_t boundary : rows.strides_) {
      if (stride == 0 || boundary <= stride || boundary % stride != 0) continue;
      int64_t steps = boundary / stride;
      if (steps < shape_[axis] && shape_[axis] % steps == 0) return AxisSplit{axis, steps};
    }
  }
  return std::nullopt;
}

bool Layout::mayOverlap(const Layout& other) const {
  if (size() == 0 || other.size() == 0) return false;
  if (end() <= other.offset_ || other.end() <= offset_) return false;
  // Slices along an inner axis interleave, but differ modulo an outer stride.
  return llvm::none_of(llvm::concat<const int64_t>(strides_, other.strides_), [&](int64_t period) {
    if (period <= 1) return false;
    auto ours = residues(*this, period);
    auto theirs = residues(other, period);
    return ours && theirs && (ours->second < theirs->first || theirs->second < ours->first);
  });
}

bool isLayoutWithin(llvm::ArrayRef<int64_t> shape, llvm::ArrayRef<int64_t> strides, int64_t offset,
                    int64_t size) {
  if (shape.size() != strides.size() || offset < 0) return false;
  if (llvm::any_of(strides, [](int64_t stride) { return stride < 0; })) return false;
  if (llvm::is_contained(shape, 0)) return offset <= size;
  uint64_t last = offset;
  for (auto [extent, stride] : llvm::zip(shape, strides)) {
    last = llvm::SaturatingMultiplyAdd<uint64_t>(extent - 1, stride, last);
  }
  return last < static_cast<uint64_t>(size);
}

}  // namespace stepc
