// Ways to arrange tensors that the rules share.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_ARRAYS_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_ARRAYS_H_

#include <cstdint>
#include <initializer_list>
#include <optional>

#include "dialects/train/formulas.h"

namespace stepc::stablehlo {

using train::Expr;

/// The items at some positions, in the order of those.
Shape pick(llvm::ArrayRef<int64_t> items, llvm::ArrayRef<int64_t> positions);
Shape chain(std::initializer_list<llvm::ArrayRef<int64_t>> lists);
/// The axes of a rank but for some, in rising order.
Shape otherAxes(int64_t rank, llvm::ArrayRef<int64_t> axes);

/// What the input is a broadcast of. A pointwise op can work on that instead.
Expr unbroadcast(Expr input);
/// The value of an integer or a boolean that is the same constant throughout.
std::optional<int64_t> knownInteger(Expr input);
/// Into [0, extent), in the form that `check-indices` knows to need no check.
Expr clampIndices(Expr indices, int64_t extent);

Expr permute(Expr input, llvm::ArrayRef<int64_t> permutation);
Expr reverse(Expr input, int64_t axis);
/// `train::slice`, which looks into a concatenation or a small constant. So an unrolled loop finds
/// the row that it has stacked, or its trip's entry of a table.
Expr cut(Expr input, int64_t axis, int64_t start, int64_t extent, int64_t step = 1);
/// `train::concat`, which takes the parts of an input that is a concatenation itself.
Expr join(llvm::ArrayRef<Expr> inputs, int64_t axis);

/// The numbers of `stablehlo.pad`, one for each axis. None is beyond ±kMaxElements.
struct Padding {
  /// Nothing if an extent would be negative, or the tensor too large before it is cropped.
  std::optional<Shape> shapeFor(llvm::ArrayRef<int64_t> input) const;
  /// The input must have a `shapeFor`.
  Expr apply(Expr input, Expr filler) const;

  Shape low;
  Shape high;
  Shape interior;
};

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_ARRAYS_H_
