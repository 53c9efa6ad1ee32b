// The window of a pooling or a convolution.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SLIDING_WINDOW_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SLIDING_WINDOW_H_

#include <cstdint>
#include <optional>

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/source_op.h"

namespace stepc::stablehlo {

struct SlidingWindow {
  /// Reads `window_strides`, `padding`, and the two attributes that dilate the input and the
  /// window.
  SlidingWindow(SourceOp& op, Shape windowSizes, llvm::StringRef inputDilations,
                llvm::StringRef windowDilations);

  /// Adds an axis that the window just moves along.
  void insertAxis(int64_t axis);

  /// How many windows fit along each axis. Nothing if none does, the numbers are unsound, or all
  /// the windows together would be too large a tensor.
  std::optional<Shape> countsIn(llvm::ArrayRef<int64_t> input) const;
  /// The sizes but for those of 1.
  Shape taps() const;
  /// A view with the shape of the counts and then the taps. The input must have such counts.
  Expr unfold(Expr input, Expr filler) const;

  /// The axis, if each window holds all the elements up to one, or from one on, along it.
  std::optional<int64_t> scannedAxis(llvm::ArrayRef<int64_t> input) const;

  Shape sizes;
  Shape strides;
  Shape dilations;
  Padding padding;
};

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SLIDING_WINDOW_H_
