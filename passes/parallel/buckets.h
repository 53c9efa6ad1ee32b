// Joining collectives into one, for the passes that make and remake buckets.

#ifndef STEPC_PASSES_PARALLEL_BUCKETS_H_
#define STEPC_PASSES_PARALLEL_BUCKETS_H_

#include "dialects/train/collective_ops.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

/// For each op that `counts`, the longest chain of such ops that must follow it. Those with equal
/// lengths cannot depend on each other, not even by way of another stage, and dependences between
/// unequal ones all point one way. So any with equal lengths may be joined.
llvm::DenseMap<mlir::Operation*, int> chainLengths(
    mlir::Block& block, llvm::function_ref<bool(mlir::Operation*)> counts);

/// Replaces allreduces of one kind by a bucket's, which stands before `front`. Restoring dominance
/// then sinks it to just after its last input, and its users to after that.
void fuseAllreduces(llvm::ArrayRef<train::AllreduceOp> members, mlir::Operation* front);

/// The reverse: replaces a bucket's allreduce by one for each slot. Gives the allreduce itself if
/// it is not a bucket's, or is not used slot by slot.
llvm::SmallVector<train::AllreduceOp> splitBucket(train::AllreduceOp bucket);

}  // namespace stepc

#endif  // STEPC_PASSES_PARALLEL_BUCKETS_H_
