// The paths that gradients flow along.

#ifndef STEPC_PASSES_GRADIENT_PATHS_H_
#define STEPC_PASSES_GRADIENT_PATHS_H_

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Operation.h"
#include "mlir/IR/Value.h"

namespace stepc {

/// The floats that the op's results may pass a gradient to, those used in its regions included.
llvm::SmallVector<mlir::Value> differentiableInputs(mlir::Operation* op);

/// `loss`, and every value that its gradient may reach.
llvm::DenseSet<mlir::Value> valuesBehind(mlir::Value loss);

}  // namespace stepc

#endif  // STEPC_PASSES_GRADIENT_PATHS_H_
