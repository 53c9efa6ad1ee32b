#include "compiler/report/arena_usage.h"

#include <vector>

#include "dialects/exec/access.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/execution/lifetimes.h"

namespace stepc {

using namespace mlir;

namespace {

/// Tells the kinds of buffers apart by what the commands do with them.
class Kinds {
 public:
  explicit Kinds(exec::ProgramOp program) {
    SymbolTableCollection symbols;
    program.walk([&](exec::StateOp op) {
      auto state = symbols.lookupNearestSymbolFrom<train::StateOp>(op, op.getStateAttr());
      if (state.getKind() == train::StateKind::Parameter) parameters_.insert(op);
      if (state.getKind() == train::StateKind::Optimizer) moments_.insert(op);
    });
    fromBatch_.insert_range(program.getBody()->getArguments());
    program.walk([&](Operation* op) {
      if (isa<exec::MicroBatchOp>(op)) fromBatch_.insert(op->getResult(0));
      if (auto receive = dyn_cast<exec::ReceiveOp>(op)) {
        fromBatch_.insert(exec::bufferOf(receive.getView()));
      }
      if (isa<exec::ReduceScatterOp>(op)) {
        for (Value view : op->getOperands()) gradients_.insert(exec::bufferOf(view));
      }
      if (isa<exec::CoalesceTensorOp>(op)) gradients_.insert(op->getResult(0));
      if (op->getNumRegions() == 0 && !isa<exec::Transfer, exec::WaitOp>(op)) learnFrom(op);
    });
  }

  bool isGradient(Value buffer) const { return gradients_.contains(buffer); }
  bool isWeightCopy(Value buffer) const {
    return copies_.contains(buffer) && !fromBatch_.contains(buffer) && !isGradient(buffer);
  }

 private:
  void learnFrom(Operation* command) {
    SmallVector<Value> read;
    SmallVector<Value> written;
    for (const exec::Access& access : exec::accessesOf(command)) {
      (access.writes ? written : read).push_back(access.place.buffer);
    }
    for (Value target : written) {
      bool isUpdate = parameters_.contains(target) || moments_.contains(target);
      for (Value source : read) {
        if (fromBatch_.contains(source) && exec::isInArena(target)) fromBatch_.insert(target);
        if (elementCount(source) != elementCount(target)) continue;
        if (isUpdate) gradients_.insert(source);
        if (parameters_.contains(source) && byteCount(target) < byteCount(source)) {
          copies_.insert(target);
        }
      }
    }
  }

  DenseSet<Value> parameters_;
  DenseSet<Value> moments_;
  DenseSet<Value> fromBatch_;
  DenseSet<Value> copies_;
  DenseSet<Value> gradients_;
};

}  // namespace

ArenaUsage measureArena(exec::ProgramOp program) {
  Kinds kinds(program);
  std::vector<Lifetime> weightCopies;
  std::vector<Lifetime> gradients;
  std::vector<Lifetime> activations;
  for (const Lifetime& lifetime : lifetimesOf(program)) {
    if (kinds.isGradient(lifetime.buffer)) {
      gradients.push_back(lifetime);
    } else {
      (kinds.isWeightCopy(lifetime.buffer) ? weightCopies : activations).push_back(lifetime);
    }
  }
  return {peakBytes(weightCopies), peakBytes(gradients), peakBytes(activations)};
}

}  // namespace stepc
