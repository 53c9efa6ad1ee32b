#include "passes/stages/routing.h"

#include "dialects/train/stage_ops.h"
#include "llvm/ADT/Sequence.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

Routing::Routing(train::StepOp step, const Placement& placement, const SymbolTable& symbols)
    : placement_(placement), stages_(train::stageCount(step)) {
  auto commits = llvm::to_vector(step.getOps<train::CommitOp>());
  for (train::CommitOp commit : commits) commits_[commit.getStateAttr()] = commit;
  for (train::CommitOp commit : commits) {
    for (int64_t stage : train::wantedHolders(symbols.lookup<train::StateOp>(commit.getState()))) {
      hold(stage, commit);
    }
  }
  for (Operation& op : *step.getBody()) {
    if (!isa<train::ReturnOp, train::ReportFaultOp>(op)) continue;
    for (int64_t stage : llvm::seq(std::ssize(stages_))) run(stage, &op);
  }
  finish();
  // A state that no stage has read so far stays where its new value is made. Those whose value has
  // no stage come last, since the others may yet read them.
  llvm::stable_sort(commits, [&](train::CommitOp lhs, train::CommitOp rhs) {
    return placement.stageOf(lhs.getValue()) && !placement.stageOf(rhs.getValue());
  });
  for (train::CommitOp commit : commits) {
    if (heldCommits_.contains(commit)) continue;
    hold(placement.stageOf(commit.getValue()).value_or(0), commit);
    finish();
  }
}

SmallVector<Message> Routing::messagesOf(ValueRange values) const {
  SmallVector<Message> messages;
  for (Value value : values) {
    auto route = routes_.find(value);
    if (route == routes_.end()) continue;
    for (int64_t to : route->second.to) messages.push_back({value, route->second.from, to});
  }
  return messages;
}

void Routing::need(int64_t stage, Value value) {
  if (std::optional<int64_t> from = placement_.stageOf(value)) return fetch(stage, value, *from);
  pending_.emplace_back(stage, value);
}

/// A value has one sender, which is the first to be named.
void Routing::fetch(int64_t stage, Value value, int64_t from) {
  Route& route = routes_.try_emplace(value, Route{from, {}}).first->second;
  if (stage != route.from) route.to.insert(stage);
  pending_.emplace_back(route.from, value);
}

/// Even a value that any stage could compute is computed once, so that the holders' bits agree.
void Routing::hold(int64_t stage, train::CommitOp commit) {
  if (!stages_[stage].ops.insert(commit).second) return;
  heldCommits_.insert(commit);
  fetch(stage, commit.getValue(), placement_.stageOf(commit.getValue()).value_or(stage));
}

void Routing::run(int64_t stage, Operation* op) {
  if (!stages_[stage].ops.insert(op).second) return;
  stages_[stage].ops.insert(op->getParentOp());
  for (Value value : valuesUsedBy(op)) need(stage, value);
  if (auto read = dyn_cast<train::ReadOp>(op)) {
    if (train::CommitOp commit = commits_.lookup(read.getStateAttr())) hold(stage, commit);
  }
}

void Routing::compute(int64_t stage, Value value) {
  if (!stages_[stage].values.insert(value).second) return;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    auto loop = dyn_cast<train::MicroBatchesOp>(argument.getOwner()->getParentOp());
    if (loop) pending_.emplace_back(stage, loop.getResult(argument.getArgNumber()));
  } else if (auto loop = value.getDefiningOp<train::MicroBatchesOp>()) {
    carry(stage, loop, cast<OpResult>(value).getResultNumber());
  } else {
    run(stage, value.getDefiningOp());
  }
}

void Routing::carry(int64_t stage, train::MicroBatchesOp loop, unsigned result) {
  stages_[stage].ops.insert(loop);
  need(stage, loop.getBody()->getTerminator()->getOperand(result));
  if (result < loop.getNumOperands()) need(stage, loop.getOperand(result));
}

void Routing::finish() {
  while (!pending_.empty()) {
    auto [stage, value] = pending_.pop_back_val();
    compute(stage, value);
  }
}

}  // namespace stepc
