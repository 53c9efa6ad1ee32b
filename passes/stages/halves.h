// The forward and backward halves of a loop over micro-batches.

#ifndef STEPC_PASSES_STAGES_HALVES_H_
#define STEPC_PASSES_STAGES_HALVES_H_

#include "dialects/train/loop_ops.h"
#include "llvm/ADT/SmallVector.h"
#include "passes/stages/placement.h"
#include "passes/stages/routing.h"

namespace stepc {

/// Of all the stages together.
struct Half {
  llvm::SmallVector<mlir::Operation*> ops;
  /// In an order in which each stage has all of its receives before its first send.
  llvm::SmallVector<Message> messages;
};

struct Halves {
  /// What later stages need, and the results that follow from no gradient.
  Half forward;
  Half backward;
};

/// Fails, with an error, if the next micro-batch could not start before this one has come back.
llvm::FailureOr<Halves> findHalves(train::MicroBatchesOp loop, const Placement& placement,
                                   const Routing& routing);

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_HALVES_H_
