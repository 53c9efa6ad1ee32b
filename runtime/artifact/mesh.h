// Where a rank lies in an artifact's mesh, and which piece of a sharded tensor is its own.

#ifndef STEPC_RUNTIME_ARTIFACT_MESH_H_
#define STEPC_RUNTIME_ARTIFACT_MESH_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

inline constexpr std::string_view kStageAxis = "stage";
inline constexpr std::string_view kDataAxis = "data";

std::optional<int> findAxis(const ArtifactT& artifact, std::string_view name);

/// A rank's place along one axis.
struct Coordinate {
  int position = 0;
  int size = 1;
  /// How far apart the numbers of neighbouring ranks are.
  int stride = 0;
};

Coordinate coordinateOf(const ArtifactT& artifact, int rank, int axis);
/// An axis that the mesh lacks has one position.
Coordinate coordinateOf(const ArtifactT& artifact, int rank, std::string_view axis);

/// The rank that differs from `rank` only in having `position` along `axis`.
int rankAt(const ArtifactT& artifact, int rank, int axis, int position);

/// It holds the elements [begin, begin + count) of the whole, and then zeros up to `size`.
struct Piece {
  int64_t begin;
  int64_t count;
  int64_t size;
};

Piece pieceOf(int64_t elements, int ranks, int position);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_MESH_H_
