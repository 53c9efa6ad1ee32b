// Decides which values a rank needs only its piece of.

#ifndef STEPC_PASSES_SHARDING_PLAN_H_
#define STEPC_PASSES_SHARDING_PLAN_H_

#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc {

struct ShardingPlan {
  /// Each is a gradient, a read of one of `states`, a message, or computed elementwise from others.
  /// Each use of one is elementwise, a commit, a message or a reduction to a scalar; but a value
  /// that is committed to a state that stays whole is gathered, and may then have any use.
  llvm::DenseSet<mlir::Value> pieces;
  llvm::DenseSet<llvm::StringRef> states;
  /// The sends whose receives take a piece if they are given one.
  llvm::DenseSet<mlir::Operation*> sends;
};

/// Warns of the gradients that it leaves out.
ShardingPlan planSharding(mlir::ModuleOp module);

/// Whether each element of the op's results depends only on the same element of its operands, by
/// row-major position once they are broadcast. Scalar results depend only on scalars.
bool isElementwise(mlir::Operation* op);
bool reducesToScalar(mlir::Operation* op);

}  // namespace stepc

#endif  // STEPC_PASSES_SHARDING_PLAN_H_
