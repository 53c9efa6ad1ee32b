#include "runtime/artifact/mesh.h"

#include <algorithm>
#include <cstddef>

namespace stepc::artifact {

std::optional<int> findAxis(const ArtifactT& artifact, std::string_view name) {
  for (size_t axis = 0; axis < artifact.mesh.size(); ++axis) {
    if (artifact.mesh[axis]->name == name) return static_cast<int>(axis);
  }
  return std::nullopt;
}

Coordinate coordinateOf(const ArtifactT& artifact, int rank, int axis) {
  int stride = 1;
  for (size_t inner = axis + 1; inner < artifact.mesh.size(); ++inner) {
    stride *= artifact.mesh[inner]->size;
  }
  int size = artifact.mesh[axis]->size;
  return {rank / stride % size, size, stride};
}

Coordinate coordinateOf(const ArtifactT& artifact, int rank, std::string_view axis) {
  std::optional<int> found = findAxis(artifact, axis);
  return found ? coordinateOf(artifact, rank, *found) : Coordinate{};
}

int rankAt(const ArtifactT& artifact, int rank, int axis, int position) {
  Coordinate own = coordinateOf(artifact, rank, axis);
  return rank + (position - own.position) * own.stride;
}

Piece pieceOf(int64_t elements, int ranks, int position) {
  int64_t size = elements / ranks + (elements % ranks > 0);
  int64_t begin = std::min(size * position, elements);
  return {begin, std::min(size, elements - begin), size};
}

}  // namespace stepc::artifact
