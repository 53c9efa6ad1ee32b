#include "passes/verification/events.h"

#include <utility>

#include "dialects/exec/halves.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

Place overAllMicroBatches(MicroBatchOp piece, const Layout& layout) {
  Place source = placeOf(piece.getSource());
  Shape shape = {piece.getParentOp().getCount()};
  Shape strides = {elementCount(piece.getBuffer())};
  llvm::append_range(shape, layout.shape());
  llvm::append_range(strides, layout.strides());
  return {source.buffer, Layout(shape, strides, source.layout.offset() + layout.offset())};
}

void addCommand(Operation* command, int64_t time, std::vector<Event>& events) {
  for (Access& access : accessesOf(command)) {
    if (access.place.layout.size() == 0) continue;
    auto piece = access.place.buffer.getDefiningOp<MicroBatchOp>();
    if (piece) access.place = overAllMicroBatches(piece, access.place.layout);
    events.push_back({std::move(access), command, piece, /*needsSlots=*/false, time, time, time});
  }
}

void addLoop(MicroBatchesOp loop, int64_t& time, std::vector<Event>& events) {
  size_t firstEvent = events.size();
  int64_t start = time;
  auto addHalf = [&](bool isBackward) {
    size_t first = events.size();
    for (Operation& command : halfOf(loop, isBackward)) addCommand(&command, time++, events);
    DenseSet<Value> buffers;
    for (const Event& event : llvm::drop_begin(events, first)) buffers.insert(event.place.buffer);
    return buffers;
  };
  DenseSet<Value> forward = addHalf(/*isBackward=*/false);
  DenseSet<Value> backward = addHalf(/*isBackward=*/true);
  for (Event& event : llvm::drop_begin(events, firstEvent)) {
    Value buffer = event.place.buffer;
    bool isLocal = buffer.getParentBlock() == loop.getBody();
    event.needsSlots =
        isLocal && loop.getSlotCount() > 1 && forward.contains(buffer) && backward.contains(buffer);
    if (isLocal && !event.needsSlots) continue;
    event.liveFrom = start;
    event.liveUntil = time - 1;
  }
}

}  // namespace

std::vector<Event> eventsOf(ProgramOp program) {
  std::vector<Event> events;
  int64_t time = 0;
  for (Operation& op : *program.getBody()) {
    if (auto loop = dyn_cast<MicroBatchesOp>(op)) {
      addLoop(loop, time, events);
    } else {
      addCommand(&op, time++, events);
    }
  }
  return events;
}

}  // namespace stepc
