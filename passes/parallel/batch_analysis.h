// How each value of a forward pass depends on the way that the batch is split.

#ifndef STEPC_PASSES_PARALLEL_BATCH_ANALYSIS_H_
#define STEPC_PASSES_PARALLEL_BATCH_ANALYSIS_H_

#include <cstdint>
#include <optional>

#include "dialects/train/training_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc {

class BatchAnalysis {
 public:
  enum class Kind {
    /// The same for every share, once reductions of the inputs are taken over the whole batch.
    Shared,
    /// It has a part for each sample, which no other sample affects.
    PerSample,
    /// Linear in sums and means over the batch.
    Total,
    /// The shares' values do not determine the whole batch's.
    Tangled,
  };

  struct Role {
    Kind kind = Kind::Shared;
    /// Whether it depends on a value that is trained.
    bool isTrained = false;
    /// For PerSample: in row-major order the elements are `outer` runs of `samples` parts each.
    int64_t outer = 1;
    int64_t samples = 1;
    /// For PerSample: the axis, where `outer` need not be relied on to find it.
    std::optional<int64_t> axis = std::nullopt;
    /// For Tangled: the op that made it so.
    mlir::Operation* culprit = nullptr;
  };

  /// Analyses the block that holds `grad`.
  explicit BatchAnalysis(train::GradOp grad);

  Role roleOf(mlir::Value value) const { return roles_.lookup(value); }
  /// Whether the op is a reduction along the batch.
  bool reducesBatch(mlir::Operation* op) const;

 private:
  std::optional<int64_t> batchAxisOf(mlir::Value value) const;
  Role infer(mlir::OpResult result) const;
  std::optional<Role> followBatch(mlir::OpResult result, mlir::OpOperand& operand) const;
  bool mixesAlong(mlir::OpOperand& operand, int64_t axis) const;
  bool pairsSamples(mlir::Operation* op) const;
  bool isLinear(mlir::Operation* op) const;

  llvm::DenseMap<mlir::Value, Role> roles_;
  /// Integers that are computed from an iota.
  llvm::DenseSet<mlir::Value> positional_;
  mlir::Value loss_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_PARALLEL_BATCH_ANALYSIS_H_
