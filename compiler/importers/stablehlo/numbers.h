// StableHLO's numbers in terms of the train dialect's, whose integers are all signed. An
// `element` is the type that the source declares.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_NUMBERS_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_NUMBERS_H_

#include <cstdint>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/verification.h"

namespace stepc::stablehlo {

using train::Comparison;
using train::Expr;

/// The element type that holds the same bits.
mlir::Type signless(mlir::Type element);
unsigned widthOf(Expr input);
/// A number of rank 0 with the integer type of `like`, to which it wraps.
Expr bitsLike(Expr like, uint64_t bits);

/// A pointwise op on operands that broadcast.
template <typename Op>
Expr binary(Expr lhs, Expr rhs) {
  return train::make<Op>(lhs.builder(), *train::broadcastShapes(lhs.shape(), rhs.shape()),
                         lhs.elementType(), lhs, rhs);
}

Expr shiftLeft(Expr input, unsigned count);
Expr shiftRightLogical(Expr input, unsigned count);
/// The same bits in a signless type of the same width.
Expr reinterpret(Expr input, mlir::Type type);
/// The same bits as an integer.
Expr bitsOf(Expr input);

/// Turns the order of unsigned integers into that of signed ones, and back.
Expr flipTopBit(Expr input);
/// Signed integers, or booleans, in the order of the elements. For floats that is IEEE's total one.
Expr orderKeys(Expr input, mlir::Type element);

/// `stablehlo.convert`. A float saturates as an integer, and NaN becomes 0.
Expr convert(Expr input, mlir::Type from, mlir::Type to);
/// Integers as i64. Those beyond any tensor's extent stay so, but are safe to add to.
Expr toIndices(Expr input, mlir::Type element);

Expr add(Expr lhs, Expr rhs);
Expr multiply(Expr lhs, Expr rhs);
/// These two take -0 to be less than +0.
Expr maximum(Expr lhs, Expr rhs, mlir::Type element);
Expr minimum(Expr lhs, Expr rhs, mlir::Type element);
/// All ones if the divisor is 0.
Expr divideUnsigned(Expr dividend, Expr divisor);
Expr copySign(Expr magnitude, Expr sign);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_NUMBERS_H_
