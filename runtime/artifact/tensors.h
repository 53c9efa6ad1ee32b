// Sizes and names of what an artifact's tables hold.

#ifndef STEPC_RUNTIME_ARTIFACT_TENSORS_H_
#define STEPC_RUNTIME_ARTIFACT_TENSORS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

int64_t elementBytes(ElementType type);
bool isFloat(ElementType type);

/// As MLIR spells it: "f32", "i1".
std::string_view typeName(ElementType type);
/// Likewise, or such as "ui32".
std::string typeName(const TensorT& tensor);

/// Such as "f32[2, 3]".
std::string typeAndShape(ElementType type, std::span<const int64_t> shape);
std::string typeAndShape(const TensorT& tensor);

/// Nothing if an extent is negative or the size overflows.
std::optional<int64_t> checkedBytes(int64_t elementBytes, std::span<const int64_t> shape);

/// These take the tensors of a valid artifact.
int64_t byteSize(const TensorT& tensor);
int64_t elementCount(const TensorT& tensor);

/// The number of ranks in the mesh.
int worldSize(const ArtifactT& artifact);

/// "file:line:column: ", to start a message with, or empty if the position is unknown.
std::string locationPrefix(const ArtifactT& artifact, int location);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_TENSORS_H_
