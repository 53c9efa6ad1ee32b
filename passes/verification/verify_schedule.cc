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
      std::vector<Event> events = eventsOf(program);
      if (failed(verifyCollectives(program, events)) || failed(verifyPieces(events)) ||
          failed(verifyInitialization(program, events)) || failed(verifyArena(program, events))) {
        signalPassFailure();
      }
    }
    markAllAnalysesPreserved();
  }
};

}  // namespace
}  // namespace stepc
