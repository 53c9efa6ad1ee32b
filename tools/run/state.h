// The state that training starts from.

#ifndef STEPC_TOOLS_RUN_STATE_H_
#define STEPC_TOOLS_RUN_STATE_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "tools/run/tensor_set.h"

namespace stepc::run {

/// Takes each state from the last of the files that has its name, or else from its initializer.
/// Random values depend only on `seed` and the name.
absl::StatusOr<TensorSet> loadState(const artifact::ArtifactT& artifact,
                                    std::span<const std::string> paths, uint64_t seed,
                                    std::vector<std::string>& warnings);

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_STATE_H_
