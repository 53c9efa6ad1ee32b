// A run is the light ops between two milestones. Only the ops of one run can share a kernel.

#ifndef STEPC_PASSES_FUSION_RUNS_H_
#define STEPC_PASSES_FUSION_RUNS_H_

#include "mlir/IR/Block.h"
#include "mlir/IR/Operation.h"

namespace stepc {

/// Heavy work such as a product, a loop, a message or a turn, and the end of a block. A kernel that
/// moved past one would keep its inputs in memory all that time, or belong to another phase.
bool isMilestone(mlir::Operation* op);

/// Moves the work on small tensors behind that on the large ones of its run, unless they need it.
/// So the sum of the losses does not come between the loss and its gradient.
void deferSmallWork(mlir::Block& block);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_RUNS_H_
