#include <utility>

#include "llvm/ADT/MapVector.h"
#include "passes/verification/rules.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

/// `events` are one loop's accesses to one buffer.
LogicalResult verifyOneRoute(ArrayRef<const Event*> events) {
  if (llvm::none_of(events, [](const Event* event) { return event->writes; })) return success();
  for (const Event* through : events) {
    if (!through->piece) continue;
    for (const Event* other : events) {
      if (other->piece == through->piece || !other->conflictsWith(*through)) continue;
      InFlightDiagnostic error = other->command->emitOpError()
                                 << (other->writes ? "writes" : "reads")
                                 << " memory that its loop also "
                                 << (through->writes ? "writes" : "reads") << " through a piece";
      error.attachNote(through->piece->getLoc()) << "the piece is here";
      return error;
    }
  }
  return success();
}

}  // namespace

LogicalResult verifyPieces(ArrayRef<Event> events) {
  llvm::MapVector<std::pair<Operation*, Value>, SmallVector<const Event*>> byLoopAndBuffer;
  for (const Event& event : events) {
    if (auto loop = dyn_cast<MicroBatchesOp>(event.command->getParentOp())) {
      byLoopAndBuffer[{loop, event.place.buffer}].push_back(&event);
    }
  }
  return success(llvm::all_of(llvm::make_second_range(byLoopAndBuffer), [](const auto& events) {
    return succeeded(verifyOneRoute(events));
  }));
}

}  // namespace stepc
