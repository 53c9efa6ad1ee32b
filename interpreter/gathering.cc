#include "interpreter/gathering.h"

#include <optional>
#include <string>
#include <utility>

#include "dialects/train/collective_ops.h"
#include "interpreter/comparison.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::interpreter {

using namespace mlir;

namespace {

/// The ranks along the data axis run one step, so they all hold a state or none does.
void joinPieces(train::StateOp state, const Mesh& mesh, std::vector<RankOutcome>& ranks) {
  std::string name = state.getSymName().str();
  for (int64_t first : llvm::seq(mesh.rankCount())) {
    if (mesh.axisIndex(first, train::kDataAxis) != 0 || !ranks[first].state.contains(name))
      continue;
    SmallVector<int64_t> group = mesh.group(first, train::kDataAxis);
    std::vector<HostTensor> pieces;
    for (int64_t rank : group) pieces.push_back(std::move(ranks[rank].state[name]));
    HostTensor whole = train::joinPieces(pieces, state.getType().getShape());
    for (int64_t rank : group) ranks[rank].state[name] = whole;
  }
}

/// Adds the states that only `stage` holds to `pipeline`, or says how the two differ.
std::optional<std::string> merge(RankOutcome stage, RankOutcome& pipeline) {
  // This leaves the stage with the states that both hold.
  pipeline.state.merge(stage.state);
  return findDifferentBits(stage, pipeline);
}

}  // namespace

FailureOr<std::vector<RankOutcome>> gatherOutcomes(const Signature& signature, const Mesh& mesh,
                                                   ArrayRef<RankData> data,
                                                   std::vector<RankOutcome> ranks) {
  for (train::StateOp state : signature.states) {
    if (state.getSharded()) joinPieces(state, mesh, ranks);
  }
  std::vector<RankOutcome> pipelines(data.size());
  for (int64_t rank : llvm::seq(mesh.rankCount())) {
    RankOutcome& pipeline = pipelines[mesh.pipelineOf(rank)];
    int64_t stage = mesh.axisIndex(rank, train::kStageAxis);
    if (stage == 0) {
      pipeline = std::move(ranks[rank]);
    } else if (std::optional<std::string> difference = merge(std::move(ranks[rank]), pipeline)) {
      return emitError(signature.entryOf(stage)->getLoc())
             << "stage " << stage << " differs from an earlier stage in " << *difference;
    }
  }
  for (auto [pipeline, given] : llvm::zip_equal(pipelines, data)) {
    pipeline.state.insert(given.state.begin(), given.state.end());
  }
  return pipelines;
}

}  // namespace stepc::interpreter
