// Finds all that a program needs and stepc lacks, before any of it is converted.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SCREENING_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SCREENING_H_

#include "compiler/importers/stablehlo/rules.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace stepc::stablehlo {

/// Fails with one error unless each op that `main` can reach has a rule, and each value is a static
/// tensor of a type that stepc has.
mlir::LogicalResult screen(mlir::func::FuncOp main, const Rules& rules,
                           mlir::SymbolTable& functions);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SCREENING_H_
