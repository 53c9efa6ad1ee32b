// What follows from a module's dataflow, through the messages between its stages.

#ifndef STEPC_PASSES_SHARDING_DATAFLOW_H_
#define STEPC_PASSES_SHARDING_DATAFLOW_H_

#include "dialects/train/collective_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc {

class Dataflow {
 public:
  explicit Dataflow(mlir::ModuleOp module);

  train::StateOp state(llvm::StringRef name) const { return symbols_.lookup<train::StateOp>(name); }

  /// The other end of a message, if neither is in a loop.
  mlir::Operation* partnerOf(mlir::Operation* message) const { return partners_.lookup(message); }

  /// Whether a parameter's new value depends on it, by way of no allreduce along the data axis.
  bool feedsUpdate(mlir::Value value) const { return feedsUpdate_.contains(value); }

  /// Whether it is known to be the same on all ranks along the data axis.
  bool isReplicated(mlir::Value value) const { return replicated_.contains(value); }

 private:
  void matchMessages(mlir::ModuleOp module);
  void findUpdateSources(mlir::ModuleOp module);
  bool givesReplicated(mlir::Operation* op) const;

  mlir::SymbolTable symbols_;
  llvm::DenseMap<mlir::Operation*, mlir::Operation*> partners_;
  llvm::DenseSet<mlir::Value> feedsUpdate_;
  llvm::DenseSet<mlir::Value> replicated_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_SHARDING_DATAFLOW_H_
