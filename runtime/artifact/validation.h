// Checks that an artifact's indices, sizes and addresses agree with its own tables.

#ifndef STEPC_RUNTIME_ARTIFACT_VALIDATION_H_
#define STEPC_RUNTIME_ARTIFACT_VALIDATION_H_

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

/// Takes an artifact with all its required fields. What a kernel does with its operands is unknown
/// here, so only where they start is checked.
absl::Status validate(const ArtifactT& artifact);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_VALIDATION_H_
