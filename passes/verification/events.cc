#include "passes/verification/events.h"

#include <utility>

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
    events.push_back({std::move(access), command, piece, time, time, time});
  }
}

}  // namespace

std::vector<Event> eventsOf(ProgramOp program) {
  std::vector<Event> events;
  int64_t time = 0;
  for (Operation& op : *program.getBody()) {
    auto loop = dyn_cast<MicroBatchesOp>(op);
    if (!loop) {
      addCommand(&op, time++, events);
      continue;
    }
    size_t firstEvent = events.size();
    int64_t start = time;
    for (Operation& command : *loop.getBody()) addCommand(&command, time++, events);
    for (Event& event : llvm::drop_begin(events, firstEvent)) {
      if (event.place.buffer.getParentBlock() == loop.getBody()) continue;
      event.liveFrom = start;
      event.liveUntil = time - 1;
    }
  }
  return events;
}

}  // namespace stepc
