#include "interpreter/mesh.h"

#include "llvm/ADT/Sequence.h"

namespace stepc::interpreter {

int64_t Mesh::rankCount() const {
  int64_t count = 1;
  for (const train::MeshAxis& axis : axes_) count *= axis.size;
  return count;
}

Mesh::Spacing Mesh::spacingOf(llvm::StringRef name) const {
  int64_t stride = 1;
  for (const train::MeshAxis& axis : llvm::reverse(axes_)) {
    if (axis.name == name) return {axis.size, stride};
    stride *= axis.size;
  }
  return {1, stride};
}

int64_t Mesh::axisIndex(int64_t rank, llvm::StringRef axis) const {
  auto [size, stride] = spacingOf(axis);
  return rank / stride % size;
}

int64_t Mesh::rankAt(int64_t rank, llvm::StringRef axis, int64_t index) const {
  return rank + (index - axisIndex(rank, axis)) * spacingOf(axis).stride;
}

llvm::SmallVector<int64_t> Mesh::group(int64_t rank, llvm::StringRef axis) const {
  llvm::SmallVector<int64_t> ranks;
  for (int64_t index : llvm::seq(spacingOf(axis).size)) ranks.push_back(rankAt(rank, axis, index));
  return ranks;
}

int64_t Mesh::pipelineOf(int64_t rank) const {
  auto [size, stride] = spacingOf(train::kStageAxis);
  return rank / (size * stride) * stride + rank % stride;
}

}  // namespace stepc::interpreter
