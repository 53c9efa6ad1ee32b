#include "interpreter/mesh.h"

#include "interpreter/arithmetic.h"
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

void Mesh::allreduce(train::Reduction reduction, llvm::StringRef axis,
                     std::vector<HostTensor>& tensors) const {
  auto [size, stride] = spacingOf(axis);
  for (int64_t first : llvm::seq(rankCount())) {
    if (axisIndex(first, axis) != 0) continue;
    HostTensor& total = tensors[first];
    for (int64_t member : llvm::seq<int64_t>(1, size)) {
      for (int64_t i : llvm::seq(total.size())) {
        combineElement(reduction, total, i, tensors[first + member * stride], i);
      }
    }
    for (int64_t member : llvm::seq<int64_t>(1, size)) tensors[first + member * stride] = total;
  }
}

}  // namespace stepc::interpreter
