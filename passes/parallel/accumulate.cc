#include <map>

#include "dialects/exec/ops.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/random_ops.h"
#include "mlir/IR/IRMapping.h"
#include "passes/parallel/accumulator.h"
#include "passes/parallel/passes.h"
#include "passes/parallel/shares.h"
#include "passes/support/ordering.h"
#include "passes/support/slices.h"

namespace stepc {

#define GEN_PASS_DEF_ACCUMULATEPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;

namespace {

RankedTensorType wholeOf(Value piece, int64_t count) {
  Shape shape(shapeOf(piece));
  if (shape.empty()) shape.push_back(1);
  shape[0] *= count;
  return RankedTensorType::get(shape, getElementTypeOrSelf(piece));
}

/// The uses through which values leave one loop.
struct Exits {
  SmallVector<train::AllreduceOp> totals;
  SmallVector<train::CommitOp> buffers;
  SmallVector<OpOperand*> results;
};

class Accumulation {
 public:
  Accumulation(train::StepOp step, int64_t count, SymbolTable& symbols)
      : step_(step), body_(*step.getBody()), count_(count), symbols_(symbols) {}

  LogicalResult run() {
    eraseDeadOps(body_);
    findRepeatedValues();
    if (failed(findExits())) return failure();
    for (auto& [turn, exits] : loops_) buildLoop(exits);
    restoreDominance(body_);
    eraseDeadOps(body_);
    for (BlockArgument input : body_.getArguments()) {
      if (repeated_.contains(input)) input.setType(wholeOf(input, count_));
    }
    if (dataRanks(step_) == 1) eraseDataAllreduces();
    return success();
  }

 private:
  bool usesRepeated(Operation* op) const {
    return llvm::any_of(valuesUsedBy(op), [&](Value value) { return repeated_.contains(value); });
  }

  /// Finds what differs between micro-batches, which includes any state that they write.
  void findRepeatedValues() {
    for (BlockArgument input : body_.getArguments()) {
      if (!shapeOf(input).empty()) repeated_.insert(input);
    }
    DenseSet<Attribute> carried;
    for (bool grew = true; std::exchange(grew, false);) {
      for (Operation& op : body_) {
        auto read = dyn_cast<train::ReadOp>(op);
        bool repeats = read ? carried.contains(read.getStateAttr())
                            : isa<train::RandomKeyOp>(op) || usesRepeated(&op);
        if (!repeats || isDataAllreduce(&op)) continue;
        repeated_.insert_range(op.getResults());
        if (auto commit = dyn_cast<train::CommitOp>(op)) {
          grew |= carried.insert(commit.getStateAttr()).second;
        }
      }
    }
  }

  /// A total that repeated values need gets the earliest loop that can make it. All else leaves
  /// by the last loop.
  LogicalResult findExits() {
    DenseSet<Operation*> neededInLoop(llvm::from_range,
                                      opsBehind(llvm::to_vector(repeated_), body_));
    constexpr int kLast = std::numeric_limits<int>::max();
    DenseMap<Value, int> loopsBefore;
    for (Operation& op : body_) {
      int turn = 0;
      for (Value value : valuesUsedBy(&op)) turn = std::max(turn, loopsBefore.lookup(value));
      if (isDataAllreduce(&op) && usesRepeated(&op)) {
        bool isEarly = neededInLoop.contains(&op);
        loops_[isEarly ? turn++ : kLast].totals.push_back(cast<train::AllreduceOp>(op));
      } else if (usesRepeated(&op) && failed(addExit(&op, loops_[kLast]))) {
        return failure();
      }
      for (Value result : op.getResults()) loopsBefore[result] = turn;
    }
    return success();
  }

  LogicalResult addExit(Operation* op, Exits& exits) {
    auto commit = dyn_cast<train::CommitOp>(op);
    if (commit &&
        symbols_.lookup<train::StateOp>(commit.getState()).getKind() == train::StateKind::Buffer) {
      exits.buffers.push_back(commit);
    } else if (isa<train::ReturnOp>(op)) {
      for (OpOperand& result : op->getOpOperands()) {
        if (repeated_.contains(result.get())) exits.results.push_back(&result);
      }
    } else if (isa<train::AllreduceOp, train::MicroBatchesOp>(op)) {
      return op->emitOpError("cannot be repeated for each micro-batch");
    } else if (!isMemoryEffectFree(op) || isa<train::GradOp>(op)) {
      return op->emitOpError(
          "differs between micro-batches; `insert-allreduce` with the same "
          "number of them, and `autodiff`, must run first");
    }
    return success();
  }

  void buildLoop(const Exits& exits) {
    ImplicitLocOpBuilder builder(step_.getLoc(), body_.getTerminator());
    SmallVector<OpOperand*> uses;
    SmallVector<Value> initial;
    for (train::AllreduceOp total : exits.totals) {
      uses.push_back(&total.getInputMutable());
      initial.push_back(buildIdentity(builder, total.getReduction(), total.getInput()));
    }
    for (train::CommitOp commit : exits.buffers) {
      uses.push_back(&commit.getValueMutable());
      initial.push_back(
          builder.create<train::ReadOp>(commit.getValue().getType(), commit.getStateAttr()));
    }
    SmallVector<Type> types(ValueRange(initial).getTypes());
    for (OpOperand* result : exits.results) types.push_back(wholeOf(result->get(), count_));
    llvm::append_range(uses, exits.results);

    auto loop = builder.create<train::MicroBatchesOp>(types, count_, initial);
    Block& body = loop.getRegion().emplaceBlock();
    for (Value value : initial) body.addArgument(value.getType(), value.getLoc());
    fillLoop(loop, exits, uses);
    for (auto [use, result] : llvm::zip(uses, loop.getResults())) use->set(result);
    for (train::AllreduceOp total : exits.totals) {
      if (total.getReduction() != train::Reduction::Sum) continue;
      interpose(total, [&](train::Expr sum) { return average(sum, count_); });
    }
  }

  void fillLoop(train::MicroBatchesOp loop, const Exits& exits, ArrayRef<OpOperand*> uses) {
    Block& body = *loop.getBody();
    DenseMap<Attribute, Value> buffers;
    for (auto [commit, carried] :
         llvm::zip(exits.buffers, body.getArguments().drop_front(exits.totals.size()))) {
      buffers[train::CommitOp(commit).getStateAttr()] = carried;
    }
    SmallVector<Value> values =
        llvm::map_to_vector(uses, [](OpOperand* use) { return use->get(); });
    IRMapping mapping = cloneInto(loop, values, buffers);
    for (Value& value : values) value = mapping.lookup(value);
    for (auto [total, carried, value] : llvm::zip(exits.totals, body.getArguments(), values)) {
      value = accumulateInto(carried, value, train::AllreduceOp(total).getReduction());
    }
    OpBuilder::atBlockEnd(&body).create<train::YieldOp>(loop.getLoc(), values);
    eraseDeadOps(body);
  }

  /// Copies the repeated ops that the values need into the loop.
  IRMapping cloneInto(train::MicroBatchesOp loop, ArrayRef<Value> values,
                      const DenseMap<Attribute, Value>& buffers) {
    auto isRepeated = [&](Value value) { return repeated_.contains(value); };
    SmallVector<Operation*> ops = opsBehind(
        values, body_, [&](Operation* op) { return llvm::none_of(op->getResults(), isRepeated); });
    ImplicitLocOpBuilder outside(loop.getLoc(), loop);
    auto builder = ImplicitLocOpBuilder::atBlockEnd(loop.getLoc(), loop.getBody());
    IRMapping mapping;
    for (Value input : llvm::make_filter_range(body_.getArguments(), isRepeated)) {
      mapping.map(input, builder.create<train::MicroBatchOp>(input.getType(), input));
    }
    Value index = builder.create<train::MicroBatchOp>(
        RankedTensorType::get({}, builder.getI64Type()), train::iota(outside, {count_}));
    for (Operation* op : ops) {
      auto read = dyn_cast<train::ReadOp>(op);
      if (read && buffers.contains(read.getStateAttr())) {
        mapping.map(read, buffers.at(read.getStateAttr()));
      } else if (auto key = dyn_cast<train::RandomKeyOp>(builder.clone(*op, mapping))) {
        key.getMicroBatchMutable().assign(index);
      }
    }
    return mapping;
  }

  void eraseDataAllreduces() {
    for (Operation& op : llvm::make_early_inc_range(body_)) {
      if (!isDataAllreduce(&op)) continue;
      op.replaceAllUsesWith(op.getOperands());
      op.erase();
    }
  }

  train::StepOp step_;
  Block& body_;
  int64_t count_;
  SymbolTable& symbols_;
  DenseSet<Value> repeated_;
  /// By their turn.
  std::map<int, Exits> loops_;
};

struct AccumulatePass : impl::AccumulatePassBase<AccumulatePass> {
  using Base::Base;

  void runOnOperation() override {
    if (microBatches == 1) return;
    if (microBatches < 1 || microBatches > train::kMaxMicroBatches) {
      getOperation().emitError() << "cannot accumulate " << microBatches.getValue()
                                 << " micro-batches";
      return signalPassFailure();
    }
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      program.emitOpError("cannot be given micro-batches; only a train.step can");
      return signalPassFailure();
    }
    SymbolTable symbols(getOperation());
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      if (failed(Accumulation(step, microBatches, symbols).run())) return signalPassFailure();
    }
  }
};

}  // namespace
}  // namespace stepc
