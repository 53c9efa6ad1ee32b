// How the ranks are arranged, and what an allreduce gives them.

#ifndef STEPC_INTERPRETER_MESH_H_
#define STEPC_INTERPRETER_MESH_H_

#include <cstdint>
#include <vector>

#include "dialects/train/step_ops.h"

namespace stepc::interpreter {

class Mesh {
 public:
  explicit Mesh(mlir::ModuleOp module) : axes_(train::meshOf(module)) {}

  int64_t rankCount() const;
  int64_t axisIndex(int64_t rank, llvm::StringRef axis) const;

  /// Replaces each rank's tensor with the combination of its group's, taken in rank order.
  void allreduce(train::Reduction reduction, llvm::StringRef axis,
                 std::vector<HostTensor>& tensors) const;

 private:
  struct Spacing {
    int64_t size;
    /// The difference in rank between neighbours along the axis.
    int64_t stride;
  };
  Spacing spacingOf(llvm::StringRef axis) const;

  llvm::SmallVector<train::MeshAxis> axes_;
};

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_MESH_H_
