// What tells a host what an artifact needs.

#ifndef STEPC_RUNTIME_API_DESCRIPTION_H_
#define STEPC_RUNTIME_API_DESCRIPTION_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/include/stepc/runtime.h"

namespace stepc {

/// In the form that stepc_artifact_describe documents.
std::string describe(const artifact::ArtifactT& artifact);

/// `role` is a stepc_tensor_role. One that is unknown has no tensors.
size_t tensorCount(const artifact::ArtifactT& artifact, int32_t role);
absl::StatusOr<stepc_tensor_info> describeTensor(const artifact::ArtifactT& artifact, int32_t role,
                                                 size_t index);

}  // namespace stepc

#endif  // STEPC_RUNTIME_API_DESCRIPTION_H_
