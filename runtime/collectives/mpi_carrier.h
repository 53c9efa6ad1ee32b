// What the progress thread moves, and what it moves it with.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_CARRIER_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_CARRIER_H_

#include <atomic>
#include <cstddef>

#include "absl/status/statusor.h"
#include "runtime/collectives/collective.h"

namespace stepc {

class MpiCarrier;

/// A collective or a message on its way. Only the progress thread touches it until it is done.
struct Transfer {
  Collective collective;
  /// Of a message.
  int peerRank = 0;
  MpiCarrier* carrier = nullptr;
  /// Where its next segment starts.
  size_t part = 0;
  size_t offset = 0;
  /// Its segments in flight, and one more for as long as it is queued.
  int unfinished = 0;
  Transfer* next = nullptr;
  std::atomic<bool> done = true;
};

/// First in, first out, without allocating.
class TransferQueue {
 public:
  Transfer* front() const { return front_; }
  void push(Transfer& transfer) {
    transfer.next = nullptr;
    (front_ ? back_->next : front_) = &transfer;
    back_ = &transfer;
  }
  void pop() { front_ = front_->next; }

 private:
  Transfer* front_ = nullptr;
  Transfer* back_ = nullptr;
};

/// Starts its transfers in order, a segment at a time.
class MpiCarrier {
 public:
  virtual ~MpiCarrier() = default;

  bool idle() const { return !queue_.front() && segmentsInFlight_ == 0; }

  void enqueue(Transfer& transfer) {
    transfer.part = transfer.offset = 0;
    transfer.unfinished = 1;
    queue_.push(transfer);
  }

  /// Does what can be done without waiting. Returns whether any message finished.
  virtual absl::StatusOr<bool> poll() = 0;

 protected:
  /// The transfer to take the next segment from, or null.
  Transfer* next() const { return queue_.front(); }

  void beginSegment(bool isLast) {
    ++segmentsInFlight_;
    if (isLast) {
      queue_.pop();
    } else {
      ++next()->unfinished;
    }
  }

  void endSegment(Transfer& transfer) {
    --segmentsInFlight_;
    if (--transfer.unfinished == 0) transfer.done = true;
  }

 private:
  TransferQueue queue_;
  int segmentsInFlight_ = 0;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_CARRIER_H_
