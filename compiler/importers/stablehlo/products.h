// The contraction that dot products and convolutions come down to.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_PRODUCTS_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_PRODUCTS_H_

#include "compiler/importers/stablehlo/source_op.h"

namespace stepc::stablehlo {

/// A tensor, with the roles of its axes. Those that have neither are free.
struct Factor {
  Expr value;
  Shape batch;
  Shape summed;
};

/// The factors hold the elements of the op's two operands. The product has the batch axes and each
/// factor's free ones, and the element type of the op's result.
Expr contract(SourceOp& op, Factor lhs, Factor rhs);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_PRODUCTS_H_
