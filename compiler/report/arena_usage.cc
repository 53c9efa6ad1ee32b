#include "compiler/report/arena_usage.h"

#include <algorithm>

#include "dialects/exec/access.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/execution/lifetimes.h"

namespace stepc {

using namespace mlir;

namespace {

using Kind = int64_t ArenaBytes::*;
constexpr Kind kKinds[] = {&ArenaBytes::weightCopies, &ArenaBytes::gradients,
                           &ArenaBytes::activations};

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

  Kind of(Value buffer) const {
    if (gradients_.contains(buffer)) return &ArenaBytes::gradients;
    bool isWeightCopy = copies_.contains(buffer) && !fromBatch_.contains(buffer);
    return isWeightCopy ? &ArenaBytes::weightCopies : &ArenaBytes::activations;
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

ArenaUsage::ArenaUsage(exec::ProgramOp program) {
  // The clock of `lifetimesOf`.
  int64_t time = 0;
  program.walk<WalkOrder::PreOrder>([&](Operation* op) { times_[op] = ++time; });
  byTime_.resize(time + 2);
  Kinds kinds(program);
  for (const Lifetime& lifetime : lifetimesOf(program)) {
    Kind kind = kinds.of(lifetime.buffer);
    int64_t bytes = byteCount(lifetime.buffer) * lifetime.slots;
    byTime_[lifetime.first].*kind += bytes;
    byTime_[lifetime.last + 1].*kind -= bytes;
  }
  for (size_t now = 1; now < byTime_.size(); ++now) {
    for (Kind kind : kKinds) {
      byTime_[now].*kind += byTime_[now - 1].*kind;
      peaks_.*kind = std::max(peaks_.*kind, byTime_[now].*kind);
    }
  }
}

}  // namespace stepc
