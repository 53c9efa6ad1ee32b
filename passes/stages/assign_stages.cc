#include "dialects/train/stage_ops.h"
#include "dialects/train/training_ops.h"
#include "passes/cost/link_profile.h"
#include "passes/stages/balance.h"
#include "passes/stages/boundaries.h"
#include "passes/stages/forward_graph.h"
#include "passes/stages/passes.h"

namespace stepc {

#define GEN_PASS_DEF_ASSIGNSTAGESPASS
#include "passes/stages/passes.h.inc"

using namespace mlir;

namespace {

LogicalResult verifyIsForwardProgram(Block& body, const SymbolTable& symbols) {
  bool hasGradient = !body.getOps<train::GradOp>().empty();
  for (Operation& op : body) {
    if (isa<train::MinimizeOp>(op)) {
      return op.emitOpError("hides its gradients; `expand-minimize` must run first");
    }
    if (op.getNumRegions() != 0) {
      return op.emitOpError("cannot be cut into stages, which comes before loops and kernels");
    }
    if (auto axis = op.getAttrOfType<StringAttr>("axis"); axis && axis == train::kStageAxis) {
      return op.emitOpError("uses the axis \"stage\", so its step cannot be cut into stages");
    }
    auto commit = dyn_cast<train::CommitOp>(op);
    if (commit && !hasGradient &&
        symbols.lookup<train::StateOp>(commit.getState()).getKind() ==
            train::StateKind::Parameter) {
      return op.emitError() << "a written backward pass cannot be cut into stages: the update of "
                            << commit.getStateAttr() << " needs a train.grad or a train.minimize";
    }
  }
  return success();
}

/// Where a user has asked for a stage to begin.
struct Mark {
  Location location;
  /// The first op of the stage.
  Operation* next;
};

SmallVector<Mark> takeMarks(Block& body) {
  auto ops = llvm::to_vector(body.getOps<train::NextStageOp>());
  SmallVector<Mark> marks;
  for (train::NextStageOp op : llvm::reverse(ops)) {
    marks.push_back({op.getLoc(), op->getNextNode()});
    op.replaceAllUsesWith(op.getInput());
    op.erase();
  }
  return llvm::to_vector(llvm::reverse(marks));
}

FailureOr<Cuts> cutAtMarks(ArrayRef<Mark> marks, const ForwardGraph& graph, int64_t stages) {
  if (std::ssize(marks) != stages - 1) {
    return emitError(marks.front().location) << "the step is marked for " << marks.size() + 1
                                             << " stages, but " << stages << " are asked for";
  }
  ArrayRef<Operation*> trunk = graph.trunk();
  Cuts cuts;
  for (const Mark& mark : marks) {
    auto isBefore = [&](Operation* op) { return op->isBeforeInBlock(mark.next); };
    int64_t cut = llvm::partition_point(trunk, isBefore) - trunk.begin();
    bool endsEmpty = cut == (cuts.empty() ? 0 : cuts.back());
    if (endsEmpty || cut == std::ssize(trunk)) {
      return emitError(mark.location)
             << "this mark leaves stage " << cuts.size() + (endsEmpty ? 0 : 1)
             << " nothing to compute from the batch and the parameters";
    }
    cuts.push_back(cut);
  }
  return cuts;
}

struct AssignStagesPass : impl::AssignStagesPassBase<AssignStagesPass> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(run(getOperation()))) signalPassFailure();
  }

  LogicalResult run(ModuleOp module) {
    int64_t stages = train::stageCount(module);
    if (stages == 1) return success();
    for (train::StateOp state : module.getOps<train::StateOp>()) {
      if (failed(train::verifyWantedHolders(state, stages))) return failure();
    }
    SymbolTable symbols(module);
    for (train::StepOp step : module.getOps<train::StepOp>()) {
      if (step.getStage() || !step.getOps<train::StageBoundaryOp>().empty()) continue;
      if (failed(assign(step, stages, symbols))) return failure();
    }
    return success();
  }

  LogicalResult assign(train::StepOp step, int64_t stages, const SymbolTable& symbols) {
    if (failed(verifyIsForwardProgram(*step.getBody(), symbols))) return failure();
    SmallVector<Mark> marks = takeMarks(*step.getBody());
    ForwardGraph graph(step, symbols);
    for (Operation* op : graph.ops()) {
      if (!isa<train::GradOp>(op)) continue;
      return op->emitError("a loss that depends on this gradient cannot be cut into stages");
    }
    FailureOr<Cuts> cuts =
        marks.empty() ? cutEvenly(step, graph, stages) : cutAtMarks(marks, graph, stages);
    if (failed(cuts)) return failure();
    insertBoundaries(step, graph, *cuts);
    return success();
  }

  FailureOr<Cuts> cutEvenly(train::StepOp step, const ForwardGraph& graph, int64_t stages) {
    if (int64_t layers = std::ssize(layersOf(graph)); layers < stages) {
      return emitError(step.getLoc())
             << "too many stages: " << stages << " are asked for, but only " << layers
             << " op(s) apply a parameter to the batch";
    }
    llvm::Expected<LinkProfile> profile = LinkProfile::load(link);
    if (!profile) return emitError(step.getLoc()) << toString(profile.takeError());
    return balanceStages(graph, stages, std::max<int64_t>(microBatches, 1), *profile);
  }
};

}  // namespace
}  // namespace stepc
