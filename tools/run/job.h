// The processes of one run of stepc-run, and what they decide together.

#ifndef STEPC_TOOLS_RUN_JOB_H_
#define STEPC_TOOLS_RUN_JOB_H_

#include <chrono>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"

namespace stepc::run {

class Job {
 public:
  /// Starts MPI if `ranks` is more than 1, and refuses a launch of any other size.
  static absl::StatusOr<Job> join(int ranks, Seconds timeout);

  int rank() const { return communicator_ ? communicator_->rank() : 0; }
  /// Null for a single rank.
  Communicator* communicator() const { return communicator_.get(); }

  /// Collective. Fails on every rank if `own` is an error on any. So that an error is printed once,
  /// the result is Cancelled on a rank that has nothing to add to what rank 0 will say.
  absl::Status settle(const absl::Status& own) { return settle(own, timeout_); }
  absl::Status settle(const absl::Status& own, Seconds timeout);

  /// From now on, SIGINT, SIGTERM and SIGHUP only ask for a stop, and a closed pipe is no reason to
  /// end. SIGINT again, a second or more later, ends the process.
  void catchInterrupts();
  /// Collective, after each step. Turns true after the same step on every rank.
  absl::StatusOr<bool> shouldStop();

 private:
  std::unique_ptr<Communicator> communicator_;
  Seconds timeout_;

  int64_t stepsBetweenVotes_ = 1;
  int64_t stepsSinceVote_ = 0;
  std::chrono::steady_clock::time_point lastVote_;
};

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_JOB_H_
