// The collectives of one group, built from MPI's sends and receives.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"
#include "runtime/collectives/mpi_carrier.h"
#include "runtime/collectives/mpi_session.h"
#include "runtime/support/memory.h"

namespace stepc {

/// A buffer travels in segments, several at a time. Each member collects its share of a segment
/// from all the others, reduces it in the order of their ranks, and distributes the result. So the
/// bits depend neither on timing nor on how tensors were grouped into buffers. MPI's own allreduce
/// promises neither, has no 16-bit floats, and allocates a buffer for each call.
///
/// A reduce-scatter only collects, and an all-gather only distributes. Their segments are the same
/// stretch of every member's piece of one part.
class MpiChannel final : public MpiCarrier {
 public:
  static size_t scratchBytes(const Group& group);

  MpiChannel(MpiSession& session, Group group, Memory scratch);

  const Group& group() const { return group_; }

  absl::StatusOr<bool> poll() override;

 private:
  static constexpr int kLanes = 8;

  enum class Phase { kCollect, kDistribute };

  /// Carries one segment at a time. All members put a segment in the same lane.
  struct Lane {
    Transfer* transfer = nullptr;
    /// The segment is a stretch of the buffer, or starts `offset` bytes into the pieces of a part.
    std::span<std::byte> segment;
    const Part* part = nullptr;
    size_t offset = 0;
    Phase phase = Phase::kCollect;
    int unfinishedMessages = 0;
  };

  absl::Status fillLanes();
  /// Gives `lane` the next segment of its transfer, and returns whether that is the last.
  bool cutSegment(Lane& lane) const;
  absl::Status beginPhase(int lane, Phase phase);
  absl::Status endPhase(int lane);

  /// The part of a lane's segment whose result `member` provides.
  std::span<std::byte> shareOf(const Lane& lane, int member) const;
  /// Where what `member` contributes to this rank's share arrives.
  std::byte* inbox(int lane, int member) const;
  int members() const { return group_.size(); }

  MpiSession& session_;
  Group group_;
  int self_;
  Memory scratch_;

  std::array<Lane, kLanes> lanes_;
  int nextLane_ = 0;

  /// A receive and a send for each lane and member.
  std::vector<MPI_Request> requests_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
  std::vector<const std::byte*> contributions_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_CHANNEL_H_
