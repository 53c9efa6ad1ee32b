// The state that training starts from, and the whole of what it ends with.

#ifndef STEPC_TOOLS_RUN_STATE_H_
#define STEPC_TOOLS_RUN_STATE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/executor/executor.h"
#include "tools/run/job.h"
#include "tools/run/tensor_set.h"

namespace stepc::run {

/// Fails unless what the file at `path` has for a state is of the state's type and shape.
absl::Status checkFits(const artifact::TensorT& state, const StoredTensor& stored,
                       std::string_view path);

/// Takes what `rank` holds of each state from the last of the files that has its name, or else from
/// its initializer. Random values depend only on `seed` and the name.
absl::StatusOr<TensorSet> loadState(const artifact::ArtifactT& artifact, int rank,
                                    std::span<const std::string> paths, uint64_t seed,
                                    std::vector<std::string>& warnings);

/// Collective. Gives rank 0, if `wanted`, the states that it does not hold whole. The rest of the
/// result, and all of it elsewhere, is empty.
absl::StatusOr<TensorSet> gatherState(const artifact::ArtifactT& artifact, Executor& executor,
                                      Job& job, bool wanted);

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_STATE_H_
