// The halves of a pipelined loop, the order that they run in, and what ties them.

#ifndef STEPC_DIALECTS_EXEC_HALVES_H_
#define STEPC_DIALECTS_EXEC_HALVES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/exec/access.h"
#include "dialects/exec/ops.h"

namespace stepc::exec {

/// Null if the loop is not pipelined.
TurnOp turnOf(MicroBatchesOp loop);

/// The ops before the turn, or those after it. Without a turn, the forward half is the whole body.
llvm::iterator_range<mlir::Block::iterator> halfOf(MicroBatchesOp loop, bool isBackward);

/// One half of the body, run for one micro-batch.
struct HalfRun {
  bool isBackward;
  int64_t microBatch;
  int64_t slot;
};

/// All that the loop runs, in order.
std::vector<HalfRun> runsOf(MicroBatchesOp loop);

/// A command's accesses to the memory that all micro-batches of its loop share: that from outside,
/// but not through a piece.
llvm::SmallVector<Access, 4> sharedAccessesOf(mlir::Operation* command);

/// A command of each half, whose order across micro-batches matters.
struct Clash {
  mlir::Operation* forward;
  mlir::Operation* backward;
};

/// One for each backward command that conflicts with a forward one on shared memory.
llvm::SmallVector<Clash> findMemoryClashes(MicroBatchesOp loop);

/// Messages of both halves that go one way between one pair of ranks, and so share an order.
std::optional<Clash> findMessageClash(MicroBatchesOp loop);

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_HALVES_H_
