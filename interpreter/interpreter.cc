#include "interpreter/interpreter.h"

#include <memory>
#include <utility>

#include "dialects/exec/ops.h"
#include "dialects/train/training_ops.h"
#include "interpreter/exec_rank.h"
#include "interpreter/finite_differences.h"
#include "interpreter/gathering.h"
#include "interpreter/signature.h"
#include "interpreter/train_rank.h"
#include "llvm/ADT/Sequence.h"

namespace stepc {

using namespace mlir;
using namespace interpreter;

namespace {

using Ranks = std::vector<std::unique_ptr<Rank>>;

/// Of one tensor or of the arena, over all the ranks.
constexpr int64_t kMaxBytes = int64_t{1} << 30;
constexpr int64_t kMaxRanks = 1024;

int64_t largestAllocation(Operation* op) {
  int64_t bytes = 0;
  if (auto state = dyn_cast<train::StateOp>(op)) {
    auto type = cast<ShapedType>(state.getType());
    bytes = type.getNumElements() * elementBytes(type);
  }
  if (auto program = dyn_cast<exec::ProgramOp>(op)) bytes = program.getArenaBytes().value_or(0);
  auto include = [&](ValueRange values) {
    for (Value value : values) {
      if (isa<ShapedType>(value.getType())) bytes = std::max(bytes, byteCount(value));
    }
  };
  if (!isa<exec::ViewOp>(op)) include(op->getResults());
  for (Region& region : op->getRegions()) include(region.getArguments());
  return bytes;
}

std::optional<std::string> whyNotInterpretable(Operation* op, int64_t ranks) {
  if (isa<train::MinimizeOp>(op)) return "it has no meaning before `expand-minimize`";
  if (largestAllocation(op) > kMaxBytes / ranks) return "it needs too much memory";
  if (auto grad = dyn_cast<train::GradOp>(op)) return whyNoFiniteDifferences(grad, ranks);
  return std::nullopt;
}

LogicalResult checkType(Location location, const Twine& what, const HostTensor& given,
                        Type expected) {
  auto type = RankedTensorType::get(given.shape(), given.elementType());
  if (type == expected) return success();
  return emitError(location) << what << " is " << expected << ", but was given " << type;
}

LogicalResult checkData(const Signature& signature, const RankData& data) {
  Location location = signature.entryOf(0)->getLoc();
  if (data.inputs.size() != signature.inputs.size()) {
    return emitError(location) << "the step has " << signature.inputs.size()
                               << " inputs, but was given " << data.inputs.size();
  }
  for (auto [input, given] : llvm::zip(signature.inputs, data.inputs)) {
    if (failed(checkType(location, "input " + input.name, given, input.type))) return failure();
  }
  for (train::StateOp state : signature.states) {
    std::string what = "state " + state.getSymName().str();
    auto given = data.state.find(state.getSymName());
    if (given == data.state.end()) return emitError(state.getLoc()) << what << " has no value";
    if (failed(checkType(state.getLoc(), what, given->second, state.getType()))) return failure();
  }
  return success();
}

LogicalResult reportDeadlock(const Ranks& ranks) {
  std::optional<InFlightDiagnostic> error;
  for (auto [number, rank] : llvm::enumerate(ranks)) {
    if (!rank->awaited()) continue;
    Operation* op = rank->awaited()->op;
    if (error) {
      error->attachNote(op->getLoc()) << "rank " << number << " waits for this";
    } else {
      error.emplace(op->emitOpError() << "is in a deadlock: rank " << number << " waits for it");
    }
  }
  return failure(error.has_value());
}

/// No control flow depends on data or on timing, so any order of the ranks gives the same.
LogicalResult runToTheEnd(Ranks& ranks) {
  while (llvm::any_of(ranks, [](const auto& rank) { return rank->canAdvance(); })) {
    for (auto& rank : ranks) {
      if (failed(rank->advance())) return failure();
    }
  }
  return reportDeadlock(ranks);
}

FailureOr<std::vector<RankOutcome>> runStep(ModuleOp module, const Signature& signature,
                                            ArrayRef<RankData> data, Observer observer) {
  Mesh mesh(module);
  Network network(mesh);
  std::vector<LastUses> lastUses;
  for (int64_t stage : llvm::seq(mesh.stageCount())) lastUses.emplace_back(signature.bodyOf(stage));
  Ranks ranks;
  for (int64_t number : llvm::seq(mesh.rankCount())) {
    int64_t stage = mesh.axisIndex(number, train::kStageAxis);
    auto makeRank = isa<train::StepOp>(signature.entryOf(stage)) ? makeTrainRank : makeExecRank;
    ranks.push_back(makeRank({signature, signature.bodyOf(stage), lastUses[stage], mesh, network,
                              number, data[mesh.pipelineOf(number)], observer}));
  }
  if (failed(runToTheEnd(ranks))) return failure();
  std::vector<RankOutcome> outcomes;
  for (auto& rank : ranks) {
    FailureOr<RankOutcome> outcome = rank->finish();
    if (failed(outcome)) return failure();
    outcomes.push_back(std::move(*outcome));
  }
  if (failed(network.checkAllReceived())) return failure();
  return gatherOutcomes(signature, mesh, data, std::move(outcomes));
}

}  // namespace

std::optional<Obstacle> findObstacle(ModuleOp module) {
  int64_t ranks = Mesh(module).rankCount();
  if (ranks > kMaxRanks) return Obstacle{module, "it has too many ranks"};
  std::optional<Obstacle> obstacle;
  module.walk([&](Operation* op) {
    if (auto reason = whyNotInterpretable(op, ranks)) obstacle = {op, *reason};
    return obstacle ? WalkResult::interrupt() : WalkResult::advance();
  });
  return obstacle;
}

FailureOr<std::vector<RankOutcome>> interpret(ModuleOp module, ArrayRef<RankData> data,
                                              Observer observer) {
  FailureOr<Signature> signature = signatureOf(module);
  if (failed(signature)) return failure();
  if (std::optional<Obstacle> obstacle = findObstacle(module)) return obstacle->report();
  if (std::ssize(data) != signature->ranks) {
    return emitError(signature->entryOf(0)->getLoc())
           << "the step has " << signature->ranks << " ranks, but was given data for "
           << data.size();
  }
  for (const RankData& given : data) {
    if (failed(checkData(*signature, given))) return failure();
  }
  return runStep(module, *signature, data, observer);
}

}  // namespace stepc
