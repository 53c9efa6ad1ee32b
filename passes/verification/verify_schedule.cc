#include <vector>

#include "passes/verification/passes.h"
#include "passes/verification/rules.h"

namespace stepc {

#define GEN_PASS_DEF_VERIFYSCHEDULEPASS
#include "passes/verification/passes.h.inc"

namespace {

struct VerifySchedule : impl::VerifySchedulePassBase<VerifySchedule> {
  void runOnOperation() override {
    for (auto program : getOperation().getOps<exec::ProgramOp>()) {
      std::vector<Event> timeline = timelineOf(program);
      if (failed(verifyCollectives(program, timeline)) || failed(verifyPieces(timeline)) ||
          failed(verifyInitialization(program, timeline)) ||
          failed(verifyArena(program, timeline))) {
        signalPassFailure();
      }
    }
    markAllAnalysesPreserved();
  }
};

}  // namespace
}  // namespace stepc
