// The JSON that tells a host what an artifact needs.

#ifndef STEPC_RUNTIME_API_DESCRIPTION_H_
#define STEPC_RUNTIME_API_DESCRIPTION_H_

#include <string>

#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// In the form that stepc_artifact_describe documents.
std::string describe(const artifact::ArtifactT& artifact);

}  // namespace stepc

#endif  // STEPC_RUNTIME_API_DESCRIPTION_H_
