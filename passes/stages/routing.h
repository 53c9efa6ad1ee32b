// What each stage must compute and hold, and what it must be sent.

#ifndef STEPC_PASSES_STAGES_ROUTING_H_
#define STEPC_PASSES_STAGES_ROUTING_H_

#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "dialects/train/loop_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/stages/placement.h"

namespace stepc {

struct Message {
  mlir::Value value;
  int64_t from;
  int64_t to;

  bool goesForward() const { return from < to; }
};

/// Works back from the step's results and commits.
class Routing {
 public:
  Routing(train::StepOp step, const Placement& placement, const mlir::SymbolTable& symbols);

  bool runs(int64_t stage, mlir::Operation* op) const { return stages_[stage].ops.contains(op); }
  /// A stage runs a loop for only those of its results that it computes.
  bool computes(int64_t stage, mlir::Value value) const {
    return stages_[stage].values.contains(value);
  }
  /// Those that carry any of the values.
  llvm::SmallVector<Message> messagesOf(mlir::ValueRange values) const;

 private:
  struct Stage {
    llvm::DenseSet<mlir::Operation*> ops;
    llvm::DenseSet<mlir::Value> values;
  };
  struct Route {
    int64_t from;
    std::set<int64_t> to;
  };

  void need(int64_t stage, mlir::Value value);
  void fetch(int64_t stage, mlir::Value value, int64_t from);
  void hold(int64_t stage, train::CommitOp commit);
  void run(int64_t stage, mlir::Operation* op);
  void compute(int64_t stage, mlir::Value value);
  void carry(int64_t stage, train::MicroBatchesOp loop, unsigned result);
  void finish();

  const Placement& placement_;
  std::vector<Stage> stages_;
  llvm::DenseMap<mlir::Value, Route> routes_;
  llvm::DenseMap<mlir::Attribute, train::CommitOp> commits_;
  llvm::DenseSet<mlir::Operation*> heldCommits_;
  llvm::SmallVector<std::pair<int64_t, mlir::Value>> pending_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_ROUTING_H_
