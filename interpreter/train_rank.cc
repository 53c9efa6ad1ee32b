#include "interpreter/train_rank.h"

#include <string>
#include <utility>
#include <vector>

#include "dialects/train/collective_ops.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/training_ops.h"
#include "interpreter/finite_differences.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc::interpreter {
namespace {

using namespace mlir;
using namespace train;

class TrainRank final : public Rank {
 public:
  explicit TrainRank(const RankSetup& setup) : Rank(setup) {
    bind(setup.body.getArguments(), setup.data.inputs);
  }

  FailureOr<RankOutcome> finish() override { return std::move(outcome_); }

 private:
  using Kind = Exchange::Kind;

  LogicalResult run(Operation& op) override {
    return TypeSwitch<Operation*, LogicalResult>(&op)
        .Case<Evaluable, GradOp, ReadOp, CommitOp, ReportFaultOp, ReturnOp, SkipIfOp,
              MicroBatchesOp, MicroBatchOp, TurnOp, YieldOp, AllreduceOp, ReduceScatterOp,
              AllGatherOp, SendOp, ReceiveOp>([&](auto known) { return execute(known); })
        .Default([](Operation* other) { return other->emitOpError("cannot be interpreted"); });
  }

  const HostTensor* find(Value value) const override {
    auto found = values_.find(value);
    return found == values_.end() ? nullptr : &found->second;
  }

  void release(Value value) override { values_.erase(value); }

  const HostTensor& at(Value value) const { return values_.at(value); }

  std::vector<HostTensor> gather(ValueRange values) const {
    std::vector<HostTensor> tensors;
    for (Value value : values) tensors.push_back(at(value));
    return tensors;
  }

  void bind(ValueRange values, std::vector<HostTensor> tensors) {
    for (auto [value, tensor] : llvm::zip_equal(values, tensors))
      values_[value] = std::move(tensor);
  }

  LogicalResult execute(Evaluable op) {
    auto axisIndex = [&](StringRef axis) { return setup().axisIndex(axis); };
    bind(op->getResults(), op.evaluate(gather(op->getOperands()), {axisIndex}));
    return success();
  }

  LogicalResult execute(GradOp op) {
    auto axisIndex = [&](StringRef axis) { return setup().axisIndex(axis); };
    bind(op.getGradients(), finiteDifferences(op, values_, {axisIndex}));
    return success();
  }

  LogicalResult execute(ReadOp op) {
    values_[op] = setup().state(op.getState());
    outcome_.state.try_emplace(op.getState().str(), at(op));
    return success();
  }

  LogicalResult execute(CommitOp op) {
    outcome_.state[op.getState().str()] = at(op.getValue());
    return success();
  }

  LogicalResult execute(ReportFaultOp op) {
    return recordFault(op, at(op.getCode()).integer(0), op.getChecks(), outcome_);
  }

  LogicalResult execute(SkipIfOp op) {
    if (at(op.getCondition()).integer(0) == 0) return success();
    for (CommitOp commit : op->getBlock()->getOps<CommitOp>()) {
      if (llvm::is_contained(op.getExceptions(), commit.getStateAttr())) continue;
      undone_.push_back(commit.getState().str());
    }
    return success();
  }

  LogicalResult execute(ReturnOp op) {
    for (const std::string& name : undone_) outcome_.state[name] = setup().state(name);
    outcome_.results = gather(op.getValues());
    return success();
  }

  /// The loop's results are built up in place, one micro-batch after another.
  LogicalResult execute(MicroBatchesOp loop) {
    Block& body = *loop.getBody();
    bind(body.getArguments(), gather(loop.getInitial()));
    for (Value output : loop.getOutputs()) values_[output] = zerosLike(output);
    std::vector<Task> tasks;
    for (int64_t i : llvm::seq(loop.getCount())) tasks.push_back({body.begin(), body.end(), i});
    runFirst(tasks);
    return success();
  }

  LogicalResult execute(YieldOp op) {
    auto loop = llvm::cast<MicroBatchesOp>(op->getParentOp());
    size_t carried = loop.getInitial().size();
    for (auto [piece, joined] :
         llvm::drop_begin(llvm::zip(op.getValues(), loop.getOutputs()), carried)) {
      values_[joined].write(currentPiece(piece), at(piece));
    }
    bool isLast = microBatch() + 1 == loop.getCount();
    bind(isLast ? ValueRange(loop.getOutputs().take_front(carried))
                : ValueRange(loop.getBody()->getArguments()),
         gather(op.getValues().take_front(carried)));
    return success();
  }

  static LogicalResult execute(TurnOp) { return success(); }

  LogicalResult communicate(Exchange description) {
    auto transfer = std::make_shared<Exchange>(std::move(description));
    transfer->given = gather(transfer->op->getOperands());
    for (Value result : transfer->op->getResults()) transfer->taken.push_back(zerosLike(result));
    if (transfer->kind != Kind::Send) {
      await(transfer, [this, transfer] {
        bind(transfer->op->getResults(), std::move(transfer->taken));
        return success();
      });
    }
    return setup().network.start(setup().number, transfer);
  }

  LogicalResult execute(AllreduceOp op) {
    return communicate({op, Kind::Allreduce, op.getAxis(), op.getReduction()});
  }

  LogicalResult execute(ReduceScatterOp op) {
    return communicate({op, Kind::ReduceScatter, op.getAxis(), op.getReduction()});
  }

  LogicalResult execute(AllGatherOp op) { return communicate({op, Kind::AllGather, op.getAxis()}); }

  LogicalResult execute(SendOp op) {
    return communicate({.op = op, .kind = Kind::Send, .axis = op.getAxis(), .peer = op.getPeer()});
  }

  LogicalResult execute(ReceiveOp op) {
    return communicate(
        {.op = op, .kind = Kind::Receive, .axis = op.getAxis(), .peer = op.getPeer()});
  }

  LogicalResult execute(MicroBatchOp op) {
    HostTensor piece = at(op.getInput()).read(currentPiece(op));
    values_[op] = std::move(piece);
    return success();
  }

  Layout currentPiece(Value piece) const {
    return Layout::dense(shapeOf(piece), microBatch() * elementCount(piece));
  }

  Values values_;
  /// The states whose commits are skipped.
  std::vector<std::string> undone_;
  RankOutcome outcome_;
};

}  // namespace

std::unique_ptr<Rank> makeTrainRank(const RankSetup& setup) {
  return std::make_unique<TrainRank>(setup);
}

}  // namespace stepc::interpreter
