// The collectives of one group, built from MPI's sends and receives.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"
#include "runtime/collectives/mpi_session.h"
#include "runtime/support/memory.h"

namespace stepc {

class MpiChannel;

/// A collective on its way. Only the progress thread touches it until it is done.
struct Transfer {
  Collective collective;
  MpiChannel* channel = nullptr;
  int64_t startedBytes = 0;
  int64_t finishedBytes = 0;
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

/// A buffer travels in segments, several at a time. Each member collects its share of a segment
/// from all the others, reduces it in the order of their ranks, and distributes the result. So the
/// bits depend neither on timing nor on how tensors were grouped into buffers. MPI's own allreduce
/// promises neither, has no 16-bit floats, and allocates a buffer for each call.
class MpiChannel {
 public:
  static size_t scratchBytes(const Group& group);

  MpiChannel(MpiSession& session, Group group, Memory scratch);

  const Group& group() const { return group_; }
  bool idle() const { return !queue_.front() && busyLanes_ == 0; }

  void enqueue(Transfer& transfer) { queue_.push(transfer); }

  /// Does what can be done without waiting. Returns whether any message finished.
  absl::StatusOr<bool> poll();

 private:
  static constexpr int kLanes = 8;

  enum class Phase { kCollect, kDistribute };

  /// Carries one segment at a time. All members put a segment in the same lane.
  struct Lane {
    Transfer* transfer = nullptr;
    std::span<std::byte> segment;
    Phase phase = Phase::kCollect;
    int unfinishedMessages = 0;
  };

  absl::Status fillLanes();
  absl::Status beginPhase(int lane, Phase phase);
  absl::Status endPhase(int lane);

  /// The part of a lane's segment whose result `member` provides.
  std::span<std::byte> shareOf(const Lane& lane, int member) const;
  /// Where what `member` contributes to this rank's share arrives.
  std::byte* inbox(int lane, int member) const;
  int members() const { return static_cast<int>(group_.ranks.size()); }

  MpiSession& session_;
  Group group_;
  int self_;
  Memory scratch_;

  TransferQueue queue_;
  std::array<Lane, kLanes> lanes_;
  int nextLane_ = 0;
  int busyLanes_ = 0;

  /// A receive and a send for each lane and member.
  std::vector<MPI_Request> requests_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
  std::vector<const std::byte*> contributions_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_
