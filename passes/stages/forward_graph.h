// The forward program, sorted by what each op depends on.

#ifndef STEPC_PASSES_STAGES_FORWARD_GRAPH_H_
#define STEPC_PASSES_STAGES_FORWARD_GRAPH_H_

#include <algorithm>
#include <cstdint>
#include <limits>

#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace stepc {

/// The first and the last of some positions in the trunk.
struct Span {
  int64_t first = std::numeric_limits<int64_t>::max();
  int64_t last = -1;

  bool empty() const { return last < 0; }
  void add(Span other) {
    first = std::min(first, other.first);
    last = std::max(last, other.last);
  }
};

class ForwardGraph {
 public:
  enum class Role {
    /// It depends on no parameter, as a mask does. Any stage can compute it.
    Common,
    /// It depends on parameters and not on the batch, as a weight's cast does.
    Weight,
    /// It depends on weights alone, but one stage computes it: a scalar that sums them up, such as
    /// a
    /// penalty, or an FP8 layer.
    Summary,
    /// It depends on both. These ops, in order, are what is cut.
    Trunk,
  };

  /// What the trunk does with a state.
  struct StateUse {
    /// The ops that take the state, or a weight or a common value made from it.
    Span users;
    /// The last op that the state's new value follows from other than by a gradient, or -1.
    int64_t lastSource = -1;
    bool isTrained = false;
  };

  ForwardGraph(train::StepOp step, const mlir::SymbolTable& symbols);

  /// The ops that the losses depend on, in order. In a step without a gradient, the results'.
  llvm::ArrayRef<mlir::Operation*> ops() const { return ops_; }
  llvm::ArrayRef<mlir::Operation*> trunk() const { return trunk_; }
  const llvm::MapVector<train::StateOp, StateUse>& states() const { return states_; }

  /// Null, and any op that is not among `ops`, count as common.
  Role roleOf(mlir::Operation* op) const { return roles_.lookup(op); }
  Role roleOf(mlir::Value value) const { return roleOf(value.getDefiningOp()); }
  /// Whether it depends on a variable of `train.grad`.
  bool isTrained(mlir::Value value) const { return trained_.contains(value); }
  /// A trunk op's own position. For another op, those of the trunk ops that take it, directly or
  /// as a weight or a common value.
  Span spanOf(mlir::Operation* op) const { return spans_.lookup(op); }

 private:
  void classify(mlir::Block& body, const mlir::SymbolTable& symbols);
  void findSpans();
  void findStateUses(mlir::Block& body, const mlir::SymbolTable& symbols);

  llvm::SmallVector<mlir::Operation*> ops_;
  llvm::SmallVector<mlir::Operation*> trunk_;
  llvm::DenseMap<mlir::Operation*, Role> roles_;
  llvm::DenseMap<mlir::Operation*, Span> spans_;
  llvm::DenseSet<mlir::Value> trained_;
  llvm::MapVector<train::StateOp, StateUse> states_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_FORWARD_GRAPH_H_
