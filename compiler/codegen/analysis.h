// What a kernel's body asks of any schedule: how its values vary, and its passes over each row.

#ifndef STEPC_COMPILER_CODEGEN_ANALYSIS_H_
#define STEPC_COMPILER_CODEGEN_ANALYSIS_H_

#include <bitset>
#include <cstdint>

#include "compiler/codegen/kernel.h"
#include "dialects/support/limits.h"
#include "dialects/train/kernel_ops.h"
#include "llvm/ADT/SetVector.h"

namespace stepc::codegen {

/// Above this cost, in additions, a body needs so many registers that only a few points fit at
/// once.
inline constexpr int64_t kDear = 100;

/// One pass over a row.
struct Phase {
  /// They need only the folds of earlier phases.
  llvm::SmallVector<train::FoldOp> folds;
  /// Results by point are stored in the last phase alone, since one may overwrite an input.
  bool storesPoints = false;
  /// The computed values that it reads and that are the same all along a row.
  llvm::SetVector<mlir::Value> rowValues;
  /// The values that it computes and that a later phase had better reload, the dearest first.
  llvm::SmallVector<mlir::Value> worthKeeping;
  /// The cost of one point, in additions.
  int64_t cost = 0;
};

class Analysis {
 public:
  explicit Analysis(const Kernel& kernel);

  bool variesAlong(mlir::Value value, int axis) const { return axes_.at(value)[axis]; }
  /// A kernel with no reduced axes has one phase, with no folds.
  llvm::ArrayRef<Phase> phases() const { return phases_; }
  /// Whether a phase loads an argument that a result may overwrite, if the `kept` values are at
  /// hand.
  bool readsUnder(const Phase& phase, unsigned result, llvm::ArrayRef<mlir::Value> kept) const;

 private:
  using AxisSet = std::bitset<kMaxRank + 1>;

  void findAxes();
  void findPhases();
  void findSharedValues();
  bool variesInRow(mlir::Value value) const;
  llvm::SmallVector<mlir::Value> goalsOf(const Phase& phase) const;
  int64_t costToRecompute(mlir::Value value, const llvm::DenseSet<mlir::Value>& kept) const;

  const Kernel& kernel_;
  llvm::DenseMap<mlir::Value, AxisSet> axes_;
  llvm::SmallVector<Phase, 3> phases_;
};

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_ANALYSIS_H_
