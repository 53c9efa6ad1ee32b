// Turns a StableHLO module into a step of the train dialect: see docs/stablehlo.md.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_IMPORT_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_IMPORT_H_

#include "mlir/IR/BuiltinOps.h"

namespace stepc::stablehlo {

/// Converts a verified module in place, and verifies the result. A module without functions is left
/// alone. After a failure the module is fit only to be destroyed.
mlir::LogicalResult importStablehlo(mlir::ModuleOp module);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_IMPORT_H_
