#include <map>

#include "dialects/train/collective_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/stage_ops.h"
#include "dialects/train/training_ops.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/IR/IRMapping.h"
#include "passes/stages/halves.h"
#include "passes/stages/passes.h"
#include "passes/stages/placement.h"
#include "passes/stages/routing.h"
#include "passes/stages/send_order.h"

namespace stepc {

#define GEN_PASS_DEF_PARTITIONPIPELINEPASS
#include "passes/stages/passes.h.inc"

using namespace mlir;

namespace {

using LoopHalves = DenseMap<Operation*, Halves>;

/// Makes one stage's step from the whole one.
class StageBuilder {
 public:
  StageBuilder(train::StepOp whole, int64_t stage, const Routing& routing, const LoopHalves& halves)
      : whole_(whole), stage_(stage), routing_(routing), halves_(halves), builder_(whole) {}

  train::StepOp build() {
    auto step = cast<train::StepOp>(builder_.cloneWithoutRegions(*whole_));
    step.setSymName((whole_.getSymName() + "." + Twine(stage_)).str());
    step.setStage(stage_);
    Block& body = *builder_.createBlock(&step.getRegion());
    for (BlockArgument input : whole_.getBody()->getArguments()) {
      mapping_.map(input, body.addArgument(input.getType(), input.getLoc()));
    }
    exchange(routing_.messagesOf(whole_.getBody()->getArguments()));
    for (Operation& op : *whole_.getBody()) {
      copy(&op);
      exchange(routing_.messagesOf(op.getResults()));
    }
    sendEarly(body, body.begin());
    return step;
  }

 private:
  void copy(Operation* op) {
    if (!routing_.runs(stage_, op)) return;
    if (auto loop = dyn_cast<train::MicroBatchesOp>(op)) return copyLoop(loop);
    if (onlyPassesOn(op)) return mapping_.map(op->getResult(0), mapping_.lookup(op->getOperand(0)));
    Operation* twin = builder_.clone(*op, mapping_);
    if (auto commit = dyn_cast<train::CommitOp>(op)) {
      if (Value received = received_.lookup(commit.getValue())) twin->setOperand(0, received);
    }
  }

  void exchange(ArrayRef<Message> messages) {
    for (const Message& message : messages) {
      send(message);
      receive(message);
    }
  }

  void send(const Message& message) {
    if (message.from != stage_) return;
    builder_.create<train::SendOp>(message.value.getLoc(), mapping_.lookup(message.value),
                                   message.to, train::kStageAxis);
    ++messageCount_;
  }

  void receive(const Message& message) {
    if (message.to != stage_) return;
    Value value = message.value;
    Value received = builder_.create<train::ReceiveOp>(value.getLoc(), value.getType(),
                                                       message.from, train::kStageAxis);
    received_[value] = received;
    // A stage may also compute what it is sent, and then only its commit takes the message.
    if (!mapping_.contains(value)) mapping_.map(value, received);
    ++messageCount_;
  }

  void copyHalf(const Half& half) {
    for (const Message& message : half.messages) receive(message);
    for (Operation* op : half.ops) copy(op);
    for (const Message& message : half.messages) send(message);
  }

  void copyLoop(train::MicroBatchesOp loop) {
    SmallVector<OpResult> kept = llvm::filter_to_vector(
        loop.getResults(), [&](Value result) { return routing_.computes(stage_, result); });
    SmallVector<Type> types =
        llvm::map_to_vector(kept, [](Value value) { return value.getType(); });
    auto twin =
        builder_.create<train::MicroBatchesOp>(loop.getLoc(), types, loop.getCount(), ValueRange());
    OpBuilder::InsertionGuard guard(builder_);
    Block& body = *builder_.createBlock(&twin.getRegion());
    SmallVector<Value> initial;
    for (OpResult result : kept) {
      if (result.getResultNumber() >= loop.getNumOperands()) break;
      BlockArgument carried = loop.getBody()->getArgument(result.getResultNumber());
      mapping_.map(carried, body.addArgument(carried.getType(), carried.getLoc()));
      initial.push_back(mapping_.lookup(loop.getOperand(result.getResultNumber())));
    }
    twin->setOperands(initial);

    int64_t messagesBefore = messageCount_;
    const Halves& halves = halves_.at(loop);
    copyHalf(halves.forward);
    auto turn = builder_.create<train::TurnOp>(loop.getLoc());
    copyHalf(halves.backward);
    Operation* yield = loop.getBody()->getTerminator();
    builder_.create<train::YieldOp>(
        yield->getLoc(), llvm::map_to_vector(kept, [&](OpResult result) {
          return mapping_.lookup(yield->getOperand(result.getResultNumber()));
        }));
    sendEarly(body, std::next(turn->getIterator()));
    if (messageCount_ == messagesBefore) turn.erase();
    mapping_.map(kept, twin.getResults());
  }

  train::StepOp whole_;
  int64_t stage_;
  const Routing& routing_;
  const LoopHalves& halves_;
  OpBuilder builder_;
  IRMapping mapping_;
  DenseMap<Value, Value> received_;
  int64_t messageCount_ = 0;
};

/// Makes a norm over several stages the norm of each stage's own.
void splitNorms(train::StepOp step, const Placement& placement) {
  for (train::GlobalNormOp norm : step.getOps<train::GlobalNormOp>()) {
    std::map<std::optional<int64_t>, SmallVector<Value>> groups;
    for (Value gradient : norm.getGradients()) {
      groups[placement.stageOf(gradient)].push_back(gradient);
    }
    if (groups.size() < 2) continue;
    Type type = norm.getType().clone(train::widened(norm.getType().getElementType()));
    OpBuilder builder(norm);
    SmallVector<Value> parts;
    // The later stages have their gradients sooner.
    for (const auto& [stage, gradients] : llvm::reverse(groups)) {
      parts.push_back(builder.create<train::GlobalNormOp>(norm.getLoc(), type, gradients));
    }
    norm->setOperands(parts);
  }
}

LogicalResult verifyIsReady(train::StepOp step) {
  if (step.getOps<train::StageBoundaryOp>().empty()) {
    return step.emitOpError("has no boundaries; `assign-stages` must run first");
  }
  for (Operation& op : *step.getBody()) {
    if (isa<train::GradOp, train::MinimizeOp, train::SkipIfOp>(op)) {
      return op.emitOpError("cannot be given a stage; `autodiff` and `guard-state` must run first");
    }
  }
  return success();
}

LogicalResult partition(train::StepOp step, SymbolTable& symbols) {
  if (failed(verifyIsReady(step))) return failure();
  splitNorms(step, Placement(step, symbols));
  Placement placement(step, symbols);
  Routing routing(step, placement, symbols);
  LoopHalves loopHalves;
  for (train::MicroBatchesOp loop : step.getOps<train::MicroBatchesOp>()) {
    FailureOr<Halves> halves = findHalves(loop, placement, routing);
    if (failed(halves)) return failure();
    loopHalves[loop] = std::move(*halves);
  }
  for (int64_t stage : llvm::seq(train::stageCount(step))) {
    symbols.insert(StageBuilder(step, stage, routing, loopHalves).build());
  }
  symbols.erase(step);
  return success();
}

struct PartitionPipelinePass : impl::PartitionPipelinePassBase<PartitionPipelinePass> {
  void runOnOperation() override {
    if (failed(run(getOperation()))) signalPassFailure();
  }

  static LogicalResult run(ModuleOp module) {
    int64_t stages = train::stageCount(module);
    auto steps = llvm::filter_to_vector(module.getOps<train::StepOp>(),
                                        [](train::StepOp step) { return !step.getStage(); });
    if (stages == 1 || steps.empty()) return success();
    if (steps.size() > 1) {
      // It could read a state on a stage that the other step does not keep up to date.
      return steps[1].emitOpError("is a second step, and only one can be cut into stages");
    }
    for (train::StateOp state : module.getOps<train::StateOp>()) {
      if (failed(train::verifyWantedHolders(state, stages))) return failure();
    }
    SymbolTable symbols(module);
    return partition(steps.front(), symbols);
  }
};

}  // namespace
}  // namespace stepc
