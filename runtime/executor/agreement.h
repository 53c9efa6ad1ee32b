// Makes sure, before the first step, that the ranks are running the same thing.

#ifndef STEPC_RUNTIME_EXECUTOR_AGREEMENT_H_
#define STEPC_RUNTIME_EXECUTOR_AGREEMENT_H_

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/collectives/communicator.h"

namespace stepc {

/// Collective. Fails on every rank if their meshes, states or collectives differ, or if `setUp`,
/// the outcome of a rank's own preparations, is an error on any of them.
absl::Status checkRanksAgree(const artifact::ArtifactT& artifact, const absl::Status& setUp,
                             Communicator& communicator, Seconds timeout);

}  // namespace stepc

#endif  // STEPC_RUNTIME_EXECUTOR_AGREEMENT_H_
