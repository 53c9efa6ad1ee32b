// Decides which values a kernel computes for itself, and which it loads.

#ifndef STEPC_PASSES_FUSION_INLINING_H_
#define STEPC_PASSES_FUSION_INLINING_H_

#include "llvm/ADT/DenseSet.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/Value.h"

namespace stepc {

/// Whether the op can be part of a kernel.
bool isFusible(mlir::Operation* op);

/// The tensor that `value` is, or is a view of.
mlir::Value baseOf(mlir::Value value);

/// The results of the block's ops that are better computed by each user than stored.
llvm::DenseSet<mlir::Value> chooseInlinedValues(mlir::Block& block);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_INLINING_H_
