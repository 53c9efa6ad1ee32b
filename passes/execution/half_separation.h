// Makes the halves of a pipelined loop independent, so that forward may run ahead of backward.

#ifndef STEPC_PASSES_EXECUTION_HALF_SEPARATION_H_
#define STEPC_PASSES_EXECUTION_HALF_SEPARATION_H_

#include "dialects/exec/ops.h"

namespace stepc {

/// Awaits the forward half's sends in the backward half, and starts the backward half's receives in
/// the forward half. So no stage waits for a neighbour that is busy with the other half.
llvm::LogicalResult spanMessagesOverTurn(exec::MicroBatchesOp loop);

/// Leaves nothing outside the loop that one half writes and the other touches. The forward half
/// takes over such writes, and the backward half reads copies.
llvm::LogicalResult separateSharedMemory(exec::MicroBatchesOp loop);

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_HALF_SEPARATION_H_
