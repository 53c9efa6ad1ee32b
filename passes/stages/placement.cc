#include "passes/stages/placement.h"

#include <algorithm>
#include <map>

#include "dialects/train/collective_ops.h"
#include "dialects/train/random_ops.h"
#include "dialects/train/stage_ops.h"
#include "dialects/train/training_ops.h"
#include "passes/support/ordering.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;

namespace {

bool isStageAllreduce(Operation* op) {
  auto allreduce = dyn_cast<train::AllreduceOp>(op);
  return allreduce && allreduce.getAxis() == train::kStageAxis &&
         allreduce.getReduction() == train::Reduction::Max;
}

bool isScalar(Value value) { return elementCount(value) <= 1; }

/// Such a value must not simply be fetched by all who want it: it can travel in one direction only.
bool isInLoop(Value value) {
  return isa<train::MicroBatchesOp>(value.getParentBlock()->getParentOp());
}

}  // namespace

bool onlyPassesOn(Operation* op) { return isa<train::StageBoundaryOp>(op) || isStageAllreduce(op); }

Placement::Placement(train::StepOp step, const SymbolTable& symbols) {
  Block& body = *step.getBody();
  for (train::StageBoundaryOp boundary : body.getOps<train::StageBoundaryOp>()) {
    auto read = boundary.getInput().getDefiningOp<train::ReadOp>();
    if (!read) continue;
    int64_t& home = homes_.try_emplace(read.getStateAttr(), boundary.getTo()).first->second;
    home = std::min(home, boundary.getTo());
  }
  SmallVector<Value> seeds;
  step.walk([&](train::RandomKeyOp key) { seeds.push_back(key.getSeed()); });
  for (Operation* op : opsBehind(seeds, body)) {
    auto read = dyn_cast<train::ReadOp>(op);
    if (read &&
        symbols.lookup<train::StateOp>(read.getState()).getKind() == train::StateKind::Setting) {
      seeds_.insert(read.getStateAttr());
    }
  }
  for (Operation& op : body) place(&op);
}

void Placement::placeLoop(train::MicroBatchesOp loop) {
  Block& body = *loop.getBody();
  // The first sweep finds the stages of the carried values, and the second brings their users
  // there.
  for (int sweep = 0; sweep < 2; ++sweep) {
    for (Operation& op : body) place(&op);
    for (OpOperand& yielded : body.getTerminator()->getOpOperands()) {
      Facts facts = facts_.lookup(yielded.get());
      unsigned number = yielded.getOperandNumber();
      facts_[loop.getResult(number)] = facts;
      if (number < body.getNumArguments()) facts_[body.getArgument(number)] = facts;
    }
  }
}

void Placement::place(Operation* op) {
  if (auto loop = dyn_cast<train::MicroBatchesOp>(op)) return placeLoop(loop);
  if (op->getNumResults() == 0) return;
  Facts facts;
  facts.isBackward = llvm::any_of(valuesUsedBy(op), [&](Value value) { return isBackward(value); });
  if (auto read = dyn_cast<train::ReadOp>(op)) {
    facts = factsOfRead(read);
  } else if (auto boundary = dyn_cast<train::StageBoundaryOp>(op)) {
    facts.stage = facts.anchor = boundary.getTo();
    facts.isBackward |= boundary.getBackward();
  } else {
    facts.stage = chooseStage(op);
    // Every stage will want these, and then can work out the clipping and the skip for itself.
    bool isForAll = isa<train::GlobalNormOp>(op) || isStageAllreduce(op);
    if (!isForAll || isInLoop(op->getResult(0))) facts.anchor = facts.stage;
  }
  for (Value result : op->getResults()) facts_[result] = facts;
}

Placement::Facts Placement::factsOfRead(train::ReadOp read) const {
  // Ranks are often seeded apart, and yet a stage must draw the very numbers that another does.
  if (seeds_.contains(read.getStateAttr())) return {.stage = 0};
  auto home = homes_.find(read.getStateAttr());
  return home == homes_.end() ? Facts() : Facts{.anchor = home->second};
}

std::optional<int64_t> Placement::chooseStage(Operation* op) const {
  bool givesScalars = llvm::all_of(op->getResults(), isScalar);
  std::map<int64_t, int64_t> bytesOnStage;
  std::optional<int64_t> home;
  std::optional<int64_t> firstBackward;
  for (Value operand : valuesUsedBy(op)) {
    Facts facts = facts_.lookup(operand);
    // A scalar is sent to the tensors, and not they to it.
    if (!facts.anchor || (isScalar(operand) && !givesScalars && !isInLoop(operand))) continue;
    int64_t stage = *facts.anchor;
    if (!facts.stage) {
      // Any stage can read a parameter, though it then has to hold it.
      home = home.value_or(stage);
      continue;
    }
    bytesOnStage[stage] += byteCount(operand);
    if (facts.isBackward) firstBackward = std::min(firstBackward.value_or(stage), stage);
  }
  if (bytesOnStage.empty()) return home;
  // A micro-batch goes through the stages once in each direction.
  if (isInLoop(op->getResult(0))) {
    return firstBackward.value_or(bytesOnStage.rbegin()->first);
  }
  // Of equal tensors the earlier stage's stays, since that stage is the last to finish. A running
  // sum of scalars moves on to the stage of its next term.
  auto hasLess = [](const auto& lhs, const auto& rhs) { return lhs.second < rhs.second; };
  return givesScalars ? llvm::max_element(llvm::reverse(bytesOnStage), hasLess)->first
                      : llvm::max_element(bytesOnStage, hasLess)->first;
}

}  // namespace stepc
