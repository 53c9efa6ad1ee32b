// The interface to every transport of collectives.

#ifndef STEPC_RUNTIME_COLLECTIVES_COMMUNICATOR_H_
#define STEPC_RUNTIME_COLLECTIVES_COMMUNICATOR_H_

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/collective.h"

namespace stepc {

using Seconds = std::chrono::duration<double>;

/// The time limit of a collective: `seconds`, or if that is 0 then $STEPC_TIMEOUT, or 600.
absl::StatusOr<Seconds> collectiveTimeout(double seconds = 0);

/// The error for a wait on other ranks. `what` is such as "it did not finish".
absl::Status timedOut(std::string_view what, Seconds timeout);

/// The ranks that take part in a collective.
struct Group {
  static constexpr int kEveryRank = -1;

  /// The mesh axis along which the ranks lie.
  int axis = kEveryRank;
  /// Ascending.
  std::vector<int> ranks;

  int size() const { return static_cast<int>(ranks.size()); }
  /// The index of `rank`, or size() if it is no member.
  int memberOf(int rank) const;

  bool operator==(const Group&) const = default;
};

/// The ranks of a job. The members of a group start the same collectives in the same order, and
/// these then progress in the background. So do messages, which match in order from one rank to
/// another. The first failure is final: every later call is refused, and the transport may never
/// let go of the buffers that were in flight.
class Communicator {
 public:
  virtual ~Communicator() = default;

  int rank() const { return rank_; }
  int worldSize() const { return world_.size(); }
  const Group& world() const { return world_; }

  /// The memory that `prepare` has set aside.
  virtual int64_t heldBytes() const { return 0; }

  /// Ok until a collective has failed.
  absl::Status health() const;

  /// Sets up for collectives in `group` with tickets below `tickets`, after which repeating a
  /// sequence of starts and waits allocates nothing. It does not communicate.
  absl::Status prepare(const Group& group, int tickets);
  /// `ticket` is unique among the collectives in flight. For a collective with parts it is the same
  /// on every member, and they all wait for it at the same point. `group` lasts until then.
  absl::Status start(const Group& group, const Collective& collective, int ticket);
  absl::Status wait(int ticket, Seconds timeout);

  /// Starts a collective in the group of every rank and waits for it, while no other is in flight.
  absl::Status runOnEveryRank(const Collective& collective, Seconds timeout);
  /// Copies the buffer of `broadcast` from the first of `ranks` to the others, under the same
  /// condition. The remaining ranks need not call it.
  absl::Status broadcastAmong(std::span<const int> ranks, Collective broadcast, Seconds timeout);
  /// The greatest of each of `values` on any rank, under the same condition.
  absl::StatusOr<std::vector<int64_t>> maximum(std::span<const int64_t> values, Seconds timeout);

 protected:
  Communicator(int rank, int worldSize);

 private:
  virtual absl::Status doPrepare(const Group& group, int tickets) = 0;
  virtual absl::Status doStart(const Group& group, const Collective& collective, int ticket) = 0;
  virtual absl::Status doWait(int ticket, Seconds timeout) = 0;

  int rank_;
  Group world_;
  absl::Status failure_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_COMMUNICATOR_H_
