// Plays the stages of a step against each other, without running anything.

#ifndef STEPC_RUNTIME_ARTIFACT_REHEARSAL_H_
#define STEPC_RUNTIME_ARTIFACT_REHEARSAL_H_

#include <vector>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

/// Indices into communicationsOf(stage).
using CommunicationOrder = std::vector<int>;

/// For each stage, the order in which its communications can take place, counting one unit of time
/// for each command. Fails if one lacks its partner, or if the stages would deadlock.
///
/// The orders are parts of a single one, and what comes before a communication has been started by
/// the time that its stage waits for it. So ranks that carry theirs out one at a time in this
/// order, each until its partners have arrived, cannot deadlock either.
///
/// Each stage of `artifact` is valid by itself.
absl::StatusOr<std::vector<CommunicationOrder>> rehearse(const ArtifactT& artifact);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_REHEARSAL_H_
