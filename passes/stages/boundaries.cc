#include "passes/stages/boundaries.h"

#include <algorithm>
#include <set>
#include <utility>

#include "dialects/train/expr.h"
#include "dialects/train/stage_ops.h"
#include "dialects/train/training_ops.h"
#include "passes/gradient/paths.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;
using Role = ForwardGraph::Role;

namespace {

Value boundaryAfter(Value value, int64_t from, int64_t to) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  return builder.create<train::StageBoundaryOp>(value.getLoc(), value.getType(), value, from, to);
}

class BoundaryInserter {
 public:
  BoundaryInserter(train::StepOp step, const ForwardGraph& graph, const Cuts& cuts)
      : body_(*step.getBody()), graph_(graph), cuts_(cuts), lastStage_(std::ssize(cuts)) {}

  void run() {
    auto grads = llvm::to_vector(body_.getOps<train::GradOp>());
    SmallVector<std::pair<Operation*, int64_t>> bystanders = findBystanders();
    for (Operation* op : graph_.trunk()) stages_[op] = stageAt(graph_.spanOf(op).first);
    placeSummaries();
    findWeightStages(grads);
    for (Operation* op : graph_.ops()) rewrite(op);
    for (auto [op, stage] : bystanders) useCopies(op, stage);
    for (train::GradOp grad : grads) markLoss(grad);
    for (train::GradOp grad : grads) splitVariables(grad);
    eraseDeadOps(body_);
  }

 private:
  int64_t stageAt(int64_t position) const {
    return llvm::upper_bound(cuts_, position) - cuts_.begin();
  }

  /// The ops amid the trunk that the loss does not need, such as an amax, and the stage around
  /// each.
  SmallVector<std::pair<Operation*, int64_t>> findBystanders() const {
    SmallVector<std::pair<Operation*, int64_t>> bystanders;
    int64_t next = 0;
    for (Operation& op : body_) {
      if (next == std::ssize(graph_.trunk())) break;
      if (&op == graph_.trunk()[next]) {
        ++next;
      } else if (graph_.roleOf(&op) == Role::Common && !isa<train::GradOp>(op)) {
        bystanders.emplace_back(&op, stageAt(next));
      }
    }
    return bystanders;
  }

  /// A summary goes where the trunk first uses its weights, but never after its own first user.
  void placeSummaries() {
    DenseMap<Operation*, int64_t> deadlines;
    auto deadlineOf = [&](Operation* op) { return deadlines.lookup_or(op, lastStage_); };
    for (Operation* op : llvm::reverse(graph_.ops())) {
      int64_t deadline = graph_.roleOf(op) == Role::Trunk ? stages_.at(op) : deadlineOf(op);
      for (Value operand : op->getOperands()) {
        int64_t earlier = std::min(deadline, deadlineOf(operand.getDefiningOp()));
        deadlines[operand.getDefiningOp()] = earlier;
      }
    }
    DenseMap<Operation*, int64_t> homes;
    for (Operation* op : graph_.ops()) {
      Role role = graph_.roleOf(op);
      if (role != Role::Weight && role != Role::Summary) continue;
      int64_t home = isa<train::ReadOp>(op) ? stageAt(graph_.spanOf(op).first) : 0;
      for (Value operand : op->getOperands()) {
        home = std::max(home, homes.lookup(operand.getDefiningOp()));
      }
      if (role == Role::Summary) stages_[op] = home = std::min(home, deadlineOf(op));
      homes[op] = home;
    }
  }

  void findWeightStages(ArrayRef<train::GradOp> grads) {
    auto use = [&](Value value, int64_t stage) {
      if (graph_.roleOf(value) == Role::Weight) weightStages_[value.getDefiningOp()].insert(stage);
    };
    for (train::GradOp grad : grads) use(grad.getLoss(), lastStage_);
    for (Operation* op : llvm::reverse(graph_.ops())) {
      std::set<int64_t> stages = weightStages_.lookup(op);
      if (stages_.contains(op)) stages.insert(stages_.at(op));
      for (int64_t stage : stages) {
        for (Value operand : op->getOperands()) use(operand, stage);
      }
    }
  }

  /// The value as the stage sees it.
  Value copyOn(int64_t stage, Value value) {
    Role role = graph_.roleOf(value);
    if (role == Role::Common) return value;
    if (role == Role::Weight) return copies_.at({value, stage});
    int64_t from = stages_.at(value.getDefiningOp());
    if (from == stage) return value;
    Value& copy = copies_[{value, stage}];
    if (!copy) copy = boundaryAfter(value, from, stage);
    return copy;
  }

  void moveOperands(Operation* op, int64_t stage) {
    for (OpOperand& operand : op->getOpOperands()) operand.set(copyOn(stage, operand.get()));
  }

  void rewrite(Operation* op) {
    if (stages_.contains(op)) return moveOperands(op, stages_.at(op));
    for (int64_t stage : weightStages_.lookup(op)) {
      if (auto read = dyn_cast<train::ReadOp>(op)) {
        copies_[{read, stage}] = boundaryAfter(read, stage, stage);
        continue;
      }
      Operation* twin = OpBuilder(op).clone(*op);
      moveOperands(twin, stage);
      for (auto [result, copy] : llvm::zip(op->getResults(), twin->getResults())) {
        copies_[{result, stage}] = copy;
      }
    }
  }

  /// What measures a value that crosses then stays with the layer that takes it.
  void useCopies(Operation* op, int64_t stage) {
    for (OpOperand& operand : op->getOpOperands()) {
      if (graph_.roleOf(operand.get()) != Role::Trunk) continue;
      if (Value copy = copies_.lookup({operand.get(), stage})) operand.set(copy);
    }
  }

  /// The gradient of this boundary is where the backward pass begins.
  void markLoss(train::GradOp grad) {
    Value loss = grad.getLoss();
    if (loss.getDefiningOp<train::StageBoundaryOp>()) return;
    int64_t stage = stages_.lookup_or(loss.getDefiningOp(), lastStage_);
    Value local = copyOn(stage, loss);
    Value marked = boundaryAfter(local, stage, stage);
    local.replaceAllUsesExcept(marked, marked.getDefiningOp());
    grad.getLossMutable().set(marked);
  }

  /// The stages' copies of a variable that the loss's gradient reaches, or else the variable.
  SmallVector<Value> partsOf(Value variable, const DenseSet<Value>& reached) const {
    SmallVector<Value> parts;
    for (int64_t stage : weightStages_.lookup(variable.getDefiningOp())) {
      Value copy = copies_.at({variable, stage});
      if (reached.contains(copy)) parts.push_back(copy);
    }
    if (parts.empty()) parts.push_back(variable);
    return parts;
  }

  void splitVariables(train::GradOp old) {
    DenseSet<Value> reached = valuesBehind(old.getLoss());
    SmallVector<Value> variables;
    SmallVector<size_t> counts;
    for (Value variable : old.getVariables()) {
      SmallVector<Value> parts = partsOf(variable, reached);
      llvm::append_range(variables, parts);
      counts.push_back(parts.size());
    }
    ImplicitLocOpBuilder builder(old.getLoc(), old);
    ValueRange gradients =
        builder.create<train::GradOp>(ValueRange(variables).getTypes(), old.getLoss(), variables)
            .getGradients();
    for (auto [gradient, count] : llvm::zip(old.getGradients(), counts)) {
      train::Expr sum(builder, gradients.front());
      for (Value part : gradients.slice(1, count - 1)) sum = sum + train::Expr(builder, part);
      gradient.replaceAllUsesWith(sum);
      gradients = gradients.drop_front(count);
    }
    old.erase();
  }

  Block& body_;
  const ForwardGraph& graph_;
  const Cuts& cuts_;
  int64_t lastStage_;
  /// Of the trunk and the summaries.
  DenseMap<Operation*, int64_t> stages_;
  /// The stages that need each op that makes a weight.
  DenseMap<Operation*, std::set<int64_t>> weightStages_;
  DenseMap<std::pair<Value, int64_t>, Value> copies_;
};

}  // namespace

void insertBoundaries(train::StepOp step, const ForwardGraph& graph, const Cuts& cuts) {
  BoundaryInserter(step, graph, cuts).run();
}

}  // namespace stepc
