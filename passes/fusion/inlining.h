// Decides which values a kernel computes for itself, and which it loads.

#ifndef STEPC_PASSES_FUSION_INLINING_H_
#define STEPC_PASSES_FUSION_INLINING_H_

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/Value.h"

namespace stepc {

/// Whether the op can be part of a kernel.
bool isFusible(mlir::Operation* op);

/// Its users do the widening themselves, so that what stays in memory is the narrow tensor.
bool isWidening(mlir::Operation* op);

/// The tensor that `value` is, or is a view of.
mlir::Value baseOf(mlir::Value value);

/// Whether the op gathers a few elements of a large temporary, as a loss does from the logits. It
/// gets a kernel of its own, so that the temporary can be overwritten or freed afterwards.
bool picksFromTemporary(mlir::Operation* op);

/// What computing a value in place would take.
struct Recipe {
  /// In additions per element.
  int cost = 0;
  llvm::SmallSetVector<mlir::Value, 4> loads;
};

using Recipes = llvm::DenseMap<mlir::Value, Recipe>;

/// The results of the block's ops that are better computed by each user than stored.
Recipes chooseInlinedValues(mlir::Block& block);

/// For a fusible op.
Recipe recipeOf(mlir::Operation* op, const Recipes& inlined);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_INLINING_H_
