// The bytes of a .stepc file: a header with the format version and a checksum, then a FlatBuffer.

#ifndef STEPC_RUNTIME_ARTIFACT_FORMAT_H_
#define STEPC_RUNTIME_ARTIFACT_FORMAT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

inline constexpr uint32_t kFormatVersion = 1;

std::string serialize(const ArtifactT& artifact);

/// Refuses bytes that are truncated, corrupt, of a later format, or that hold an index or an
/// address outside the artifact's own tables.
absl::StatusOr<std::unique_ptr<ArtifactT>> parse(std::string_view bytes);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_FORMAT_H_
