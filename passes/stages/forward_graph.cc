#include "passes/stages/forward_graph.h"

#include "dialects/train/fp8_ops.h"
#include "dialects/train/training_ops.h"
#include "passes/gradient/paths.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;

ForwardGraph::ForwardGraph(train::StepOp step, const SymbolTable& symbols) {
  Block& body = *step.getBody();
  SmallVector<Value> roots;
  for (train::GradOp grad : body.getOps<train::GradOp>()) {
    roots.push_back(grad.getLoss());
    trained_.insert_range(grad.getVariables());
  }
  if (roots.empty()) roots = body.getTerminator()->getOperands();
  ops_ = opsBehind(roots, body);
  classify(body, symbols);
  findSpans();
  findStateUses(body, symbols);
}

void ForwardGraph::classify(Block& body, const SymbolTable& symbols) {
  DenseSet<Value> batched;
  for (Value input : body.getArguments()) {
    if (!shapeOf(input).empty()) batched.insert(input);
  }
  auto isScalar = [](Value value) { return elementCount(value) == 1; };
  for (Operation* op : ops_) {
    auto takes = [&](auto predicate) { return llvm::any_of(op->getOperands(), predicate); };
    if (llvm::any_of(differentiableInputs(op), [&](Value input) { return isTrained(input); })) {
      trained_.insert_range(op->getResults());
    }
    bool isBatched = takes([&](Value operand) { return batched.contains(operand); });
    if (isBatched) batched.insert_range(op->getResults());

    if (auto read = dyn_cast<train::ReadOp>(op)) {
      train::StateKind kind = symbols.lookup<train::StateOp>(read.getState()).getKind();
      if (kind == train::StateKind::Parameter || isTrained(read)) roles_[op] = Role::Weight;
    } else if (!takes([&](Value operand) { return roleOf(operand) != Role::Common; })) {
      continue;
    } else if (isBatched) {
      roles_[op] = Role::Trunk;
      trunk_.push_back(op);
    } else {
      bool sumsUp = llvm::all_of(op->getResults(), isScalar) && takes([&](Value operand) {
                      Role role = roleOf(operand);
                      return role == Role::Summary || (role == Role::Weight && !isScalar(operand));
                    });
      // Copies of an FP8 layer would each measure only a part of its gradient.
      roles_[op] = sumsUp || isa<train::Fp8LinearOp>(op) ? Role::Summary : Role::Weight;
    }
  }
}

void ForwardGraph::findSpans() {
  for (int64_t position = 0; Operation* op : trunk_) {
    spans_[op] = {position, position};
    ++position;
  }
  for (Operation* op : llvm::reverse(ops_)) {
    if (roleOf(op) == Role::Summary) continue;
    Span span = spanOf(op);
    for (Value operand : op->getOperands()) {
      Operation* producer = operand.getDefiningOp();
      if (producer && roleOf(producer) != Role::Trunk) spans_[producer].add(span);
    }
  }
}

void ForwardGraph::findStateUses(Block& body, const SymbolTable& symbols) {
  DenseMap<Operation*, Span> sources;
  for (Operation& op : body) {
    if (isa<train::GradOp>(op)) continue;
    Span source;
    for (Value operand : op.getOperands()) source.add(sources.lookup(operand.getDefiningOp()));
    sources[&op] = roleOf(&op) == Role::Trunk ? spanOf(&op) : source;
    if (auto read = dyn_cast<train::ReadOp>(op)) {
      StateUse& use = states_[symbols.lookup<train::StateOp>(read.getState())];
      use.users.add(spanOf(read));
      use.isTrained |= isTrained(read);
    } else if (auto commit = dyn_cast<train::CommitOp>(op)) {
      states_[symbols.lookup<train::StateOp>(commit.getState())].lastSource = source.last;
    }
  }
}

}  // namespace stepc
