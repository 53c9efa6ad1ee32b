// StableHLO's collectives, whose groups of ranks become axes of the module's mesh.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_COLLECTIVES_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_COLLECTIVES_H_

#include <cstdint>

#include "compiler/importers/stablehlo/rules.h"
#include "dialects/train/step_ops.h"

namespace stepc::stablehlo {

void addCollectiveRules(Rules& rules);

/// The ranks that a program with collectives was written for, or 1 if it has none.
mlir::FailureOr<int64_t> ranksOfCollectives(mlir::ModuleOp module);

// For these two, the first of the mesh axes is the major one.

/// The ranks' parts, one after the other along a dimension.
Expr joinParts(Expr part, int64_t dimension, llvm::ArrayRef<train::MeshAxis> axes);
/// This rank's part of a dimension that the ranks divide evenly.
Expr ownPart(Expr whole, int64_t dimension, llvm::ArrayRef<train::MeshAxis> axes);

int64_t rankCount(llvm::ArrayRef<train::MeshAxis> axes);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_COLLECTIVES_H_
