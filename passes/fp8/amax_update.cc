#include "passes/fp8/amax_update.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/reduction_ops.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/Matchers.h"

namespace stepc {

using namespace mlir;

namespace {

/// What lies further back stays outside a formula. A recipe takes about a dozen.
constexpr size_t kMaxFormulaOps = 64;

/// Whether the op can be part of a formula. Without a history, any state may be one.
bool isFormulaOp(Operation* op, Attribute history) {
  if (!isa_and_present<train::Pointwise, train::ReduceMaxOp>(op)) return false;
  if (elementCount(op->getResult(0)) != 1) return false;
  // A fault code is in memory anyway. Its type spares a search of the many users of a guard.
  if (getElementTypeOrSelf(op->getResult(0)).isInteger(64) &&
      llvm::any_of(op->getUsers(), llvm::IsaPred<train::ReportFaultOp>)) {
    return false;
  }
  if (isa<train::Pointwise>(op)) return true;
  SmallVector<Run> terms = termsOf(op);
  auto isHistory = [&](const Run& term) {
    return term.state() && (!history || term.state() == history);
  };
  return llvm::any_of(terms, isHistory) &&
         llvm::all_of(terms, [&](const Run& term) { return term.count == 1 || isHistory(term); });
}

Formula formulaOf(ArrayRef<Run> results, Attribute history) {
  Formula formula;
  llvm::SmallSetVector<Operation*, 16> ops;
  auto visit = [&](const Run& term) {
    Operation* op = term.source.getDefiningOp();
    if (ops.contains(op)) return;
    if (ops.size() < kMaxFormulaOps && isFormulaOp(op, history)) {
      ops.insert(op);
    } else if (!llvm::is_contained(formula.leaves, term)) {
      formula.leaves.push_back(term);
    }
  };
  llvm::for_each(results, visit);
  // Each visit may add to the ops.
  size_t next = 0;
  while (next < ops.size()) llvm::for_each(termsOf(ops[next++]), visit);
  formula.ops.assign(ops.begin(), ops.end());
  llvm::sort(formula.ops, [](Operation* a, Operation* b) { return a->isBeforeInBlock(b); });
  return formula;
}

/// Strips the selects that may keep the state as it is, and gives what they otherwise choose.
Value stripGuards(train::CommitOp commit, SmallVectorImpl<AmaxUpdate::Guard>& guards) {
  Value value = commit.getValue();
  auto isOld = [&](Value arm) {
    SmallVector<Run> runs = runsOf(arm);
    return runs.size() == 1 && runs[0].state() == commit.getStateAttr() &&
           runs[0].count == elementCount(commit.getValue());
  };
  while (auto select = value.getDefiningOp<train::SelectOp>()) {
    bool holdsIf = isOld(select.getIfTrue());
    if (elementCount(select.getCondition()) != 1 || !(holdsIf || isOld(select.getIfFalse()))) break;
    guards.push_back({select.getCondition(), holdsIf});
    value = holdsIf ? select.getIfFalse() : select.getIfTrue();
  }
  return value;
}

/// A history of one entry never holds its amax, which shows only in the test of whether it is 0.
std::optional<Run> amaxTestedBy(ArrayRef<AmaxUpdate::Guard> guards) {
  auto test = guards.empty() ? nullptr : guards.back().condition.getDefiningOp<train::CompareOp>();
  if (!test || !matchPattern(test.getRhs(), m_AnyZeroFloat())) return std::nullopt;
  return elementOf(test.getLhs());
}

std::optional<AmaxUpdate> matchHistory(train::CommitOp commit) {
  RankedTensorType type = commit.getValue().getType();
  if (type.getRank() != 1 || !type.getElementType().isF32()) return std::nullopt;
  int64_t length = type.getNumElements();
  AmaxUpdate update;
  update.history = commit;
  SmallVector<Run> runs = runsOf(stripGuards(commit, update.guards));
  // The zero, the entries that stay if there are any, and the amax if there is room for it.
  if (length == 0 || std::ssize(runs) != std::min<int64_t>(length, 3) || runs[0].count != 1 ||
      !matchPattern(runs[0].source, m_PosZeroFloat()) || runs.back().count != 1) {
    return std::nullopt;
  }
  if (length > 2 && (runs[1].state() != commit.getStateAttr() || runs[1].start != 2 ||
                     runs[1].count != length - 2)) {
    return std::nullopt;
  }
  std::optional<Run> amax = length > 1 ? runs.back() : amaxTestedBy(update.guards);
  if (!amax) return std::nullopt;
  update.amax = *amax;
  return update;
}

/// Gives each scalar state to the update whose history it reads, or else whose amax it uses.
void assignScales(train::StepOp step, MutableArrayRef<AmaxUpdate> updates) {
  DenseMap<Attribute, AmaxUpdate*> byHistory;
  DenseMap<std::pair<const void*, int64_t>, AmaxUpdate*> byAmax;
  for (AmaxUpdate& update : updates) {
    byHistory[update.history.getStateAttr()] = &update;
    byAmax.try_emplace({update.amax.origin(), update.amax.start}, &update);
  }
  for (train::CommitOp commit : step.getOps<train::CommitOp>()) {
    if (elementCount(commit.getValue()) != 1 || byHistory.contains(commit.getStateAttr())) continue;
    Formula formula = formulaOf(elementOf(commit.getValue()), /*history=*/nullptr);
    SmallVector<Run> terms = formula.leaves;
    for (Operation* op : formula.ops) terms.push_back({op->getResult(0), 0, 1});
    AmaxUpdate* owner = nullptr;
    for (const Run& term : terms) {
      if (!owner) owner = byHistory.lookup(term.state());
    }
    for (const Run& term : terms) {
      if (!owner) owner = byAmax.lookup({term.origin(), term.start});
    }
    if (owner) owner->scales.push_back(commit);
  }
}

}  // namespace

SmallVector<Run> termsOf(Operation* op) {
  SmallVector<Run> terms;
  for (Value operand : op->getOperands()) llvm::append_range(terms, runsOf(operand));
  return terms;
}

std::vector<AmaxUpdate> findAmaxUpdates(train::StepOp step) {
  std::vector<AmaxUpdate> updates;
  for (train::CommitOp commit : step.getOps<train::CommitOp>()) {
    if (std::optional<AmaxUpdate> update = matchHistory(commit)) updates.push_back(*update);
  }
  if (updates.empty()) return updates;
  assignScales(step, updates);
  llvm::erase_if(updates, [](const AmaxUpdate& update) { return update.scales.empty(); });
  for (AmaxUpdate& update : updates) {
    SmallVector<Run> results = {update.amax};
    update.amaxFormula = formulaOf(results, update.history.getStateAttr());
    for (AmaxUpdate::Guard guard : update.guards) results.push_back(elementOf(guard.condition));
    for (train::CommitOp scale : update.scales) results.push_back(elementOf(scale.getValue()));
    update.formula = formulaOf(results, update.history.getStateAttr());
  }
  return updates;
}

DenseSet<Attribute> findScalingStates(train::StepOp step) {
  DenseSet<Attribute> states;
  for (AmaxUpdate& update : findAmaxUpdates(step)) {
    states.insert(update.history.getStateAttr());
    for (train::CommitOp scale : update.scales) states.insert(scale.getStateAttr());
  }
  return states;
}

}  // namespace stepc
