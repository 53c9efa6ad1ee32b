// Reordering the ops of a block.

#ifndef STEPC_PASSES_SUPPORT_ORDERING_H_
#define STEPC_PASSES_SUPPORT_ORDERING_H_

#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/Operation.h"

namespace stepc {

/// The operands of `op`, and the values from outside that its regions use.
llvm::SmallVector<mlir::Value> valuesUsedBy(mlir::Operation* op);

/// Whether an op of a stage's step is a message or an allreduce along the stage axis, or a loop
/// that holds one. The other stages run other programs, and count on the order of these.
bool meetsOtherStages(mlir::Operation* op);

/// Moves each op that stands before one of its operands down to just after it, and nothing else,
/// but the ops that meet other stages keep their order. There must be no cycle.
void restoreDominance(mlir::Block& block);

/// Erases the ops of a block that have no effects and no uses, and those that only they used.
void eraseDeadOps(mlir::Block& block);

}  // namespace stepc

#endif  // STEPC_PASSES_SUPPORT_ORDERING_H_
