// Every access that a program makes, in order.

#ifndef STEPC_PASSES_VERIFICATION_EVENTS_H_
#define STEPC_PASSES_VERIFICATION_EVENTS_H_

#include <cstdint>
#include <vector>

#include "dialects/exec/access.h"

namespace stepc {

/// An access to at least one element. A loop's body appears once, and there an access to a piece
/// is one to the piece's source, with an axis for the micro-batches.
struct Event : exec::Access {
  mlir::Operation* command;
  /// The piece that the access goes through, if any.
  exec::MicroBatchOp piece;
  /// Whether other micro-batches use the buffer between this one's two halves.
  bool needsSlots;
  /// Commands are numbered in order, those in loops too.
  int64_t time;
  /// The times for which the access keeps its buffer live: its own, or those of its whole loop.
  int64_t liveFrom;
  int64_t liveUntil;
};

std::vector<Event> eventsOf(exec::ProgramOp program);

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_EVENTS_H_
