// The halves of a pipelined loop, and the order that they run in.

#ifndef STEPC_DIALECTS_EXEC_HALVES_H_
#define STEPC_DIALECTS_EXEC_HALVES_H_

#include <cstdint>
#include <vector>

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

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_HALVES_H_
