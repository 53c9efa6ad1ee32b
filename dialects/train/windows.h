// Windows that slide over an image: what convolution and pooling share.

#ifndef STEPC_DIALECTS_TRAIN_WINDOWS_H_
#define STEPC_DIALECTS_TRAIN_WINDOWS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/train/expr.h"

namespace stepc::train {

/// `count` windows along an axis of `extent` positions. Each has `size` taps.
struct Window {
  int64_t extent;
  int64_t count;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// The padding, which is negative where it trims.
  int64_t before = 0;
  int64_t after = 0;

  /// The positions from a window's first tap to its last.
  int64_t span() const { return (size - 1) * dilation + 1; }
  /// The positions from the first window's first tap to the last one's last.
  int64_t reach() const { return (count - 1) * stride + span(); }
  int64_t position(int64_t window, int64_t tap) const {
    return window * stride + tap * dilation - before;
  }
  /// With a stride of 1: for each position, the windows that have it, with their taps reversed.
  Window mirrored() const;
};

/// One for each spatial axis.
using Windows = llvm::SmallVector<Window, 3>;

int64_t tapCount(llvm::ArrayRef<Window> windows);

/// How an op places windows of these sizes on `image`, to make an element of `result` from each.
struct Placement {
  template <typename Op>
  Placement(Op op, mlir::Value image, mlir::Value result, llvm::ArrayRef<int64_t> sizes)
      : op(op),
        image(image),
        result(result),
        sizes(sizes),
        strides(op.getStrides()),
        padding(op.getPadding()),
        dilations(op.getDilations()) {}

  /// Checks all but the result's extents, and so makes `windows` safe to call.
  llvm::LogicalResult verify() const;
  Windows windows() const;

  mlir::Operation* op;
  mlir::Value image;
  mlir::Value result;
  llvm::ArrayRef<int64_t> sizes;
  std::optional<llvm::ArrayRef<int64_t>> strides;
  std::optional<llvm::ArrayRef<int64_t>> padding;
  std::optional<llvm::ArrayRef<int64_t>> dilations;
};

/// The number of windows that fit in the padded axis.
int64_t wholeWindows(const Window& window);

// For reference semantics.

/// A tap of a window, and where it falls in the image. Each is a row-major number.
struct Tap {
  int64_t number;
  int64_t position;
};

/// For each window, its taps that fall inside the image.
std::vector<std::vector<Tap>> tapsInside(llvm::ArrayRef<Window> windows);

// For formulas. They work on images that are stored channels last, as
// `[height, batch, width..., channels]`: see docs/convolution.md.

Expr toChannelsLast(Expr image);
Expr toChannelsFirst(Expr image);
/// The permutation that `toChannelsFirst` applies, for a rank of at least 3.
Shape channelsFirstOrder(int64_t rank);
/// The axis that a spatial axis is, channels last.
inline int64_t storedAxis(int64_t spatial) { return spatial == 0 ? 0 : spatial + 1; }

Expr transpose(Expr input, llvm::ArrayRef<int64_t> permutation);
Expr moveAxis(Expr input, int64_t from, int64_t to);

/// Pads or trims an axis to just the positions that the windows reach.
Expr padToReach(Expr input, double padding, int64_t axis, const Window& window);
/// Replaces an axis that has been through `padToReach` by two: the window and the tap.
Expr unfold(Expr padded, int64_t axis, const Window& window);
/// The adjoint of both: each position gets the sum of the taps that fall on it.
Expr addWindows(Expr taps, int64_t axis, const Window& window);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_WINDOWS_H_
