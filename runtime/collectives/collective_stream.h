// The collectives and messages of one step on one rank: their groups, time limit and names.

#ifndef STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_STREAM_H_
#define STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_STREAM_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/stage.h"
#include "runtime/collectives/collective.h"
#include "runtime/collectives/communicator.h"

namespace stepc {

/// The position of `rank` along each axis of the artifact's mesh.
std::vector<int64_t> meshPosition(const artifact::ArtifactT& artifact, int rank);

/// The ranks that differ from `rank` only along `axis`.
Group groupAlong(const artifact::ArtifactT& artifact, int axis, int rank);

/// Whether there is any data, and another rank to exchange it with.
bool communicates(const artifact::Communication& communication,
                  const artifact::ArtifactT& artifact);

/// Names one of communicationsOf(stage) in an error.
absl::Status blameCollective(const absl::Status& status, const artifact::Stage& stage, size_t index,
                             int rank);

/// For buffers in host memory.
class CollectiveStream {
 public:
  /// Prepares a group for each axis that the stage communicates along. `communicator` fits the
  /// mesh, and may be null if that has one rank. Both it and `stage` outlive the result.
  static absl::StatusOr<std::unique_ptr<CollectiveStream>> create(const artifact::Stage& stage,
                                                                  Communicator* communicator,
                                                                  Seconds timeout);

  ~CollectiveStream();

  void beginStep() { started_ = 0; }
  /// Starts the next of communicationsOf(stage).
  absl::Status startNext(Resolver resolve);
  absl::Status wait(int64_t completion);

  /// True between steps only if a failure has left buffers in the transport's hands.
  bool anyInFlight() const;

 private:
  struct Completion {
    bool inFlight = false;
    /// In `communications_`.
    size_t index = 0;
    std::vector<Part> parts;
  };

  CollectiveStream(const artifact::Stage& stage, Communicator* communicator, Seconds timeout);

  absl::Status blame(const Completion& completion, const absl::Status& status) const;

  const artifact::Stage& stage_;
  Communicator* communicator_;
  Seconds timeout_;
  std::vector<artifact::Communication> communications_;
  /// By axis.
  std::vector<Group> groups_;
  std::vector<Completion> completions_;
  size_t started_ = 0;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_COLLECTIVE_STREAM_H_
