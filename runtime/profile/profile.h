// Where the time of some steps went, on every rank.

#ifndef STEPC_RUNTIME_PROFILE_PROFILE_H_
#define STEPC_RUNTIME_PROFILE_PROFILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"

namespace stepc {

struct Profile {
  struct Event {
    /// "step", which spans the others; "transfer", from a collective's or a message's start to the
    /// end of its wait; or a command's kind in lower case, such as "matmul" or "wait".
    std::string kind;
    std::string name;
    std::string source;
    int microBatch = 0;
    /// Seconds since the ranks began to record.
    double begin = 0;
    double end = 0;
    /// The compiler's estimates.
    double flops = 0;
    double bytes = 0;

    double seconds() const { return end - begin; }
  };
  using Timeline = std::vector<Event>;

  static constexpr char kStep[] = "step";
  static constexpr char kTransfer[] = "transfer";
  static constexpr char kWait[] = "wait";

  /// Collective. `communicator` may be null.
  static absl::StatusOr<Profile> gather(const Timeline& own, Communicator* communicator,
                                        Seconds timeout);

  std::vector<Timeline> ranks;
};

/// For each rank, the time in a step of each kind of command, and of the costliest commands.
std::string toTable(const Profile& profile);

/// JSON for Perfetto or chrome://tracing, with a process for each rank and a thread for each
/// stream.
std::string toChromeTrace(const Profile& profile);

}  // namespace stepc

#endif  // STEPC_RUNTIME_PROFILE_PROFILE_H_
