#include <optional>
#include <vector>

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "passes/verification/rules.h"
#include "passes/verification/stretches.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

/// Where a planned buffer's last slot ends.
int64_t endOf(Value buffer) {
  int64_t end = *arenaOffset(buffer) + byteCount(buffer);
  int64_t stride = slotStride(buffer);
  if (stride == 0) return end;
  return end +
         stride * (cast<MicroBatchesOp>(buffer.getParentBlock()->getParentOp()).getSlotCount() - 1);
}

LogicalResult verifyPlacement(ProgramOp program, Value buffer) {
  Operation* op = buffer.getDefiningOp();
  std::optional<int64_t> offset = arenaOffset(buffer);
  std::optional<int64_t> arena = program.getArenaBytes();
  auto failAgainstArena = [&](const Twine& message) -> LogicalResult {
    InFlightDiagnostic error = op->emitOpError(message);
    Diagnostic& note = error.attachNote(program.getLoc());
    if (arena) {
      note << "the arena has " << *arena << " bytes";
    } else {
      note << "the program has no arena";
    }
    return error;
  };
  if (!offset) return arena ? failAgainstArena("has no offset in a planned program") : success();
  if (!arena) return failAgainstArena("has an offset in an unplanned program");
  if (int64_t end = endOf(buffer); end > *arena) {
    return failAgainstArena("ends outside the arena, at byte " + Twine(end));
  }
  if (int64_t width = elementBytes(buffer.getType()); *offset % width != 0) {
    return op->emitOpError() << "is at byte " << *offset << ", which is misaligned for elements of "
                             << width << " bytes";
  }
  if (slotStride(buffer) % elementBytes(buffer.getType()) == 0) return success();
  return op->emitOpError() << "has a stride of " << slotStride(buffer)
                           << " bytes, which misaligns its elements";
}

struct Life {
  const Event* first;
  const Event* last;
  int64_t from;
  int64_t until;
};

/// In the order that they begin.
std::vector<Life> livesOf(ArrayRef<Event> events) {
  llvm::MapVector<Value, Life> byBuffer;
  for (const Event& event : events) {
    if (!isInArena(event.place.buffer)) continue;
    Life& life =
        byBuffer.insert({event.place.buffer, {&event, &event, event.liveFrom, 0}}).first->second;
    life.last = &event;
    life.until = event.liveUntil;
  }
  auto unordered = llvm::make_second_range(byBuffer);
  std::vector<Life> lives(unordered.begin(), unordered.end());
  llvm::stable_sort(lives, [](const Life& a, const Life& b) { return a.from < b.from; });
  return lives;
}

/// The start of a transfer on the buffer that has not ended by `time`.
Operation* transferInFlight(Value buffer, int64_t time, ArrayRef<Event> events) {
  DenseSet<Operation*> started;
  for (const Event& event : events) {
    if (event.place.buffer != buffer) continue;
    if (event.time <= time) {
      started.insert(event.command);
    } else if (auto wait = dyn_cast<WaitOp>(event.command)) {
      if (started.contains(wait.getTransfer())) return wait.getTransfer();
    }
  }
  return nullptr;
}

LogicalResult reportOverlap(const Life& newer, const Life& older, ArrayRef<Event> events) {
  // In a loop, the buffer that is live first may be used second.
  if (newer.first < older.first) return reportOverlap(older, newer, events);
  Value taken = older.first->place.buffer;
  InFlightDiagnostic error = newer.first->command->emitOpError()
                             << "uses a buffer at byte " << *arenaOffset(newer.first->place.buffer)
                             << " that overlaps one at byte " << *arenaOffset(taken);
  if (Operation* transfer = transferInFlight(taken, newer.first->time, events)) {
    error.attachNote(transfer->getLoc()) << "the " << nounFor(transfer) << " starts here";
    return error << ", which is in flight";
  }
  bool isUsedLater = older.last->time >= newer.first->time;
  error.attachNote(older.last->command->getLoc())
      << (isUsedLater ? "it is last used here" : "the next micro-batch uses it here");
  return error << ", which is still live";
}

LogicalResult reportSharedSlot(const Life& life) {
  InFlightDiagnostic error = life.first->command->emitOpError(
      "reuses a buffer that an earlier micro-batch still needs, since it has no stride");
  error.attachNote(life.last->command->getLoc()) << "the backward half last uses it here";
  return error;
}

LogicalResult verifyNoOverlap(ArrayRef<Event> events) {
  std::vector<Life> lives = livesOf(events);
  // Each stretch of the arena belongs to its latest buffer, which is dropped when found dead.
  Stretches<const Life*> taken;
  for (const Life& life : lives) {
    Value buffer = life.first->place.buffer;
    if (life.first->needsSlots && slotStride(buffer) == 0) return reportSharedSlot(life);
    int64_t begin = *arenaOffset(buffer);
    int64_t end = endOf(buffer);
    for (const auto& stretch : taken.overlapping(begin, end)) {
      if (stretch.owner->until >= life.from) return reportOverlap(life, *stretch.owner, events);
      taken.eraseEndingAt(stretch.end);
    }
    taken.insert({begin, end, &life});
  }
  return success();
}

}  // namespace

LogicalResult verifyArena(ProgramOp program, ArrayRef<Event> events) {
  WalkResult placed = program.walk([&](Operation* op) -> WalkResult {
    bool isBuffer = op->getNumResults() == 1 && isInArena(op->getResult(0));
    return isBuffer ? verifyPlacement(program, op->getResult(0)) : success();
  });
  if (placed.wasInterrupted()) return failure();
  return program.getArenaBytes() ? verifyNoOverlap(events) : success();
}

}  // namespace stepc
