#include <vector>

#include "passes/verification/passes.h"
#include "passes/verification/rules.h"

namespace stepc {

#define GEN_PASS_DEF_VERIFYSCHEDULEPASS
#include "passes/verification/passes.h.inc"

namespace {

llvm::LogicalResult verifyAlone(exec::ProgramOp program) {
  std::vector<Event> events = eventsOf(program);
  return llvm::success(succeeded(verifyTransfers(program, events)) &&
                       succeeded(verifyHalves(program)) && succeeded(verifyPieces(events)) &&
                       succeeded(verifyInitialization(program, events)) &&
                       succeeded(verifyArena(program, events)));
}

struct VerifySchedule : impl::VerifySchedulePassBase<VerifySchedule> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    bool areSound = true;
    for (auto program : getOperation().getOps<exec::ProgramOp>()) {
      areSound &= succeeded(verifyAlone(program));
    }
    if (!areSound) return signalPassFailure();
    auto stages = verifyStages(getOperation());
    if (failed(stages) || failed(verifyRendezvous(*stages))) signalPassFailure();
  }
};

}  // namespace
}  // namespace stepc
