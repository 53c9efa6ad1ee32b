// Which stage computes each value of a whole step.

#ifndef STEPC_PASSES_STAGES_PLACEMENT_H_
#define STEPC_PASSES_STAGES_PLACEMENT_H_

#include <cstdint>
#include <optional>

#include "dialects/train/loop_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc {

/// Whether the op is a boundary, or the maximum over the stages by which they agree on a fault or
/// a skip. A whole step has only one of each value, so both just give their operand.
bool onlyPassesOn(mlir::Operation* op);

/// Follows the boundaries through the dataflow. It decides only how much is sent: any placement
/// is correct.
class Placement {
 public:
  Placement(train::StepOp step, const mlir::SymbolTable& symbols);

  /// None if every stage that needs the value computes it.
  std::optional<int64_t> stageOf(mlir::Value value) const { return facts_.lookup(value).stage; }
  /// Whether it follows from a gradient.
  bool isBackward(mlir::Value value) const { return facts_.lookup(value).isBackward; }

 private:
  struct Facts {
    std::optional<int64_t> stage = std::nullopt;
    /// The stage that it draws its users to.
    std::optional<int64_t> anchor = std::nullopt;
    bool isBackward = false;
  };

  void placeLoop(train::MicroBatchesOp loop);
  void place(mlir::Operation* op);
  Facts factsOfRead(train::ReadOp read) const;
  std::optional<int64_t> chooseStage(mlir::Operation* op) const;

  llvm::DenseMap<mlir::Value, Facts> facts_;
  /// The first stage whose forward pass takes each parameter.
  llvm::DenseMap<mlir::Attribute, int64_t> homes_;
  llvm::DenseSet<mlir::Attribute> seeds_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_PLACEMENT_H_
