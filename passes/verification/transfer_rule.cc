#include "llvm/ADT/DenseMap.h"
#include "passes/verification/rules.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

LogicalResult verifyAwaitedOnce(Transfer transfer) {
  auto waits = llvm::to_vector(transfer->getUsers());
  if (waits.empty()) return transfer.emitOpError("is never awaited");
  if (waits.size() == 1) return success();
  llvm::sort(waits, [](Operation* a, Operation* b) { return a->isBeforeInBlock(b); });
  InFlightDiagnostic error = waits[1]->emitOpError("awaits a completion a second time");
  error.attachNote(waits[0]->getLoc()) << "it is first awaited here";
  return error;
}

LogicalResult reportRace(const Event& event, Operation* transfer) {
  StringRef noun = nounFor(transfer);
  InFlightDiagnostic error = event.command->emitOpError();
  if (isa<Transfer>(event.command)) {
    error << "starts on memory that " << (nounFor(event.command) == noun ? "another " : "a ")
          << noun << " still holds";
  } else {
    error << (event.writes ? "writes" : "reads") << " the memory of a " << noun
          << " before its wait";
  }
  error.attachNote(transfer->getLoc()) << "the " << noun << " starts here";
  return error;
}

}  // namespace

StringRef nounFor(Operation* transfer) {
  return isa<Message>(transfer) ? transfer->getName().stripDialect() : "collective";
}

LogicalResult verifyTransfers(ProgramOp program, ArrayRef<Event> events) {
  WalkResult awaited =
      program.walk([](Transfer transfer) -> WalkResult { return verifyAwaitedOnce(transfer); });
  if (awaited.wasInterrupted()) return failure();
  DenseMap<Value, SmallVector<const Event*, 2>> inFlight;
  for (const Event& event : events) {
    SmallVector<const Event*, 2>& held = inFlight[event.place.buffer];
    if (auto wait = dyn_cast<WaitOp>(event.command)) {
      llvm::erase_if(held,
                     [&](const Event* start) { return start->command == wait.getTransfer(); });
      continue;
    }
    for (const Event* start : held) {
      if (start->command != event.command && event.conflictsWith(*start)) {
        return reportRace(event, start->command);
      }
    }
    if (isa<Transfer>(event.command)) held.push_back(&event);
  }
  return success();
}

}  // namespace stepc
