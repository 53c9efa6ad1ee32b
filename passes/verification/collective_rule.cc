#include "llvm/ADT/DenseMap.h"
#include "passes/verification/rules.h"
#include "passes/verification/stretches.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

LogicalResult verifyAwaitedOnce(AllreduceOp collective) {
  auto waits = llvm::to_vector(collective->getUsers());
  if (waits.empty()) return collective.emitOpError("is never awaited");
  if (waits.size() == 1) return success();
  llvm::sort(waits, [](Operation* a, Operation* b) { return a->isBeforeInBlock(b); });
  InFlightDiagnostic error = waits[1]->emitOpError("awaits a completion a second time");
  error.attachNote(waits[0]->getLoc()) << "it is first awaited here";
  return error;
}

LogicalResult reportRace(const Event& event, Operation* collective) {
  InFlightDiagnostic error = event.command->emitOpError();
  if (isa<AllreduceOp>(event.command)) {
    error << "starts on memory that another collective still holds";
  } else {
    error << (event.writes ? "writes" : "reads") << " the memory of a collective before its wait";
  }
  error.attachNote(collective->getLoc()) << "the collective starts here";
  return error;
}

}  // namespace

LogicalResult verifyCollectives(ProgramOp program, ArrayRef<Event> events) {
  for (AllreduceOp collective : program.getOps<AllreduceOp>()) {
    if (failed(verifyAwaitedOnce(collective))) return failure();
  }
  // A collective's view is dense, so it is one stretch of its buffer.
  DenseMap<Value, Stretches<const Event*>> inFlight;
  for (const Event& event : events) {
    const Layout& layout = event.place.layout;
    Stretches<const Event*>& held = inFlight[event.place.buffer];
    if (isa<WaitOp>(event.command)) {
      held.eraseEndingAt(layout.end());
      continue;
    }
    for (const auto& stretch : held.overlapping(layout.offset(), layout.end())) {
      if (event.conflictsWith(*stretch.owner)) return reportRace(event, stretch.owner->command);
    }
    if (isa<AllreduceOp>(event.command) && event.writes) {
      held.insert({layout.offset(), layout.end(), &event});
    }
  }
  return success();
}

}  // namespace stepc
