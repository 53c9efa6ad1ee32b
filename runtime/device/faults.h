// Turns the fault code that a step leaves behind into an error.

#ifndef STEPC_RUNTIME_DEVICE_FAULTS_H_
#define STEPC_RUNTIME_DEVICE_FAULTS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// Ok for the code 0, or else "file:line:column: message with the value".
absl::Status decodeFault(int64_t code, const artifact::ReportFaultT& report,
                         const artifact::ArtifactT& artifact);

/// Whether a step ended with a fault, after which the state is as it was before that step.
inline bool isFault(const absl::Status& status) { return absl::IsOutOfRange(status); }

}  // namespace stepc

#endif  // STEPC_RUNTIME_DEVICE_FAULTS_H_
