#include <algorithm>
#include <optional>

#include "dialects/exec/halves.h"
#include "dialects/train/step_ops.h"
#include "passes/execution/half_separation.h"
#include "passes/execution/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_SCHEDULEPIPELINEPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

LogicalResult runAhead(exec::MicroBatchesOp loop, int64_t ahead) {
  loop.setAhead(ahead);
  // Then the body runs as it is written.
  if (ahead == 1) return success();
  if (failed(spanMessagesOverTurn(loop)) || failed(separateSharedMemory(loop))) return failure();
  eraseDeadOps(*loop.getBody());
  return success();
}

struct SchedulePipelinePass : impl::SchedulePipelinePassBase<SchedulePipelinePass> {
  using Base::Base;

  void runOnOperation() override {
    bool alternates = schedule == "1f1b";
    if (!alternates && schedule != "f-then-b") {
      emitError(getOperation().getLoc())
          << "the schedule is 1f1b or f-then-b, not '" << schedule.getValue() << "'";
      return signalPassFailure();
    }
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      std::optional<int64_t> stage = program.getStage();
      int64_t stagesLeft = stage ? *train::axisSize(program, train::kStageAxis) - *stage : 1;
      for (auto loop : program.getOps<exec::MicroBatchesOp>()) {
        if (loop.getAhead() || !exec::turnOf(loop)) continue;
        int64_t count = loop.getCount();
        if (failed(runAhead(loop, alternates ? std::min(stagesLeft, count) : count))) {
          return signalPassFailure();
        }
      }
    }
  }
};

}  // namespace
}  // namespace stepc
