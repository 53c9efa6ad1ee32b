// How the ranks are arranged.

#ifndef STEPC_INTERPRETER_MESH_H_
#define STEPC_INTERPRETER_MESH_H_

#include <cstdint>

#include "dialects/train/step_ops.h"

namespace stepc::interpreter {

class Mesh {
 public:
  explicit Mesh(mlir::ModuleOp module) : axes_(train::meshOf(module)) {}

  int64_t rankCount() const;
  int64_t axisIndex(int64_t rank, llvm::StringRef axis) const;
  /// The rank that differs from `rank` only in being at `index` along the axis.
  int64_t rankAt(int64_t rank, llvm::StringRef axis, int64_t index) const;
  /// The ranks that differ from `rank` only along the axis, and itself, in order.
  llvm::SmallVector<int64_t> group(int64_t rank, llvm::StringRef axis) const;

  /// A pipeline is a group along the stage axis. They are numbered in the order of their ranks.
  int64_t stageCount() const { return spacingOf(train::kStageAxis).size; }
  int64_t pipelineOf(int64_t rank) const;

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
