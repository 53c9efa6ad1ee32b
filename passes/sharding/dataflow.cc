#include "passes/sharding/dataflow.h"

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "dialects/train/loop_ops.h"
#include "dialects/train/random_ops.h"
#include "passes/parallel/shares.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// The sending and the receiving stage.
using Route = std::pair<int64_t, int64_t>;

std::optional<Route> routeOf(Operation* op, int64_t stage) {
  if (auto send = dyn_cast<SendOp>(op); send && send.getAxis() == kStageAxis) {
    return Route(stage, send.getPeer());
  }
  if (auto receive = dyn_cast<ReceiveOp>(op); receive && receive.getAxis() == kStageAxis) {
    return Route(receive.getPeer(), stage);
  }
  return std::nullopt;
}

}  // namespace

Dataflow::Dataflow(ModuleOp module) : symbols_(module) {
  matchMessages(module);
  findUpdateSources(module);
  for (StepOp step : module.getOps<StepOp>()) {
    for (Operation& op : *step.getBody()) {
      if (givesReplicated(&op)) replicated_.insert_range(op.getResults());
    }
  }
}

void Dataflow::matchMessages(ModuleOp module) {
  DenseMap<std::pair<Route, int64_t>, Operation*> firstEnds;
  for (StepOp step : module.getOps<StepOp>()) {
    std::optional<int64_t> stage = step.getStage();
    if (!stage) continue;
    DenseMap<Route, int64_t> counts;
    step.walk([&](Operation* op) {
      std::optional<Route> route = routeOf(op, *stage);
      if (!route) return;
      if (auto loop = dyn_cast<MicroBatchesOp>(op->getParentOp())) {
        counts[*route] += loop.getCount();
        return;
      }
      auto [first, isNew] = firstEnds.try_emplace({*route, counts[*route]++}, op);
      if (isNew) return;
      partners_[op] = first->second;
      partners_[first->second] = op;
    });
  }
}

void Dataflow::findUpdateSources(ModuleOp module) {
  SmallVector<Value> pending;
  module.walk([&](CommitOp commit) {
    if (state(commit.getState()).getKind() == StateKind::Parameter) {
      pending.push_back(commit.getValue());
    }
  });
  DenseSet<Operation*> visited;
  while (!pending.empty()) {
    Value value = pending.pop_back_val();
    feedsUpdate_.insert(value);
    Operation* op = value.getDefiningOp();
    if (!op || isDataAllreduce(op) || !visited.insert(op).second) continue;
    Operation* send = partnerOf(op);
    pending.append(valuesUsedBy(send ? send : op));
  }
}

bool Dataflow::givesReplicated(Operation* op) const {
  if (isDataAllreduce(op)) return true;
  if (auto index = dyn_cast<AxisIndexOp>(op)) return index.getAxis() != kDataAxis;
  if (auto gather = dyn_cast<AllGatherOp>(op)) return gather.getAxis() == kDataAxis;
  if (isa<RandomKeyOp, ShardOp, ReduceScatterOp>(op) || op->getNumRegions() > 0) return false;
  // Where the step itself cannot tell, `insert-allreduce` has seen to it that updates agree.
  if (auto read = dyn_cast<ReadOp>(op)) {
    StateOp source = state(read.getState());
    return source.getKind() == StateKind::Buffer ? feedsUpdate(read) : !source.getSharded();
  }
  if (auto receive = dyn_cast<ReceiveOp>(op)) return feedsUpdate(receive);
  return llvm::all_of(op->getOperands(), [&](Value value) { return isReplicated(value); });
}

}  // namespace stepc
