#include <algorithm>

#include "compiler/codegen/analysis.h"
#include "compiler/codegen/gpu/emitters.h"
#include "compiler/codegen/gpu/peaks.h"
#include "compiler/codegen/loops.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::codegen::gpu {
namespace {

/// The vectors of each thread. Several hide the latency of memory if the thread reads little, and
/// make fewer blocks to contend for a peak.
int64_t stepsFor(const Work& work, const Pieces& pieces) {
  constexpr int64_t kBytesInFlight = 32;
  constexpr int64_t kMostSteps = 4;
  if (costOf(*work.kernel) > kDear) return 1;
  int64_t bytes = pieces.vectorBytes() * std::max<int64_t>(work.streamedInputs(), 1);
  int64_t wanted = work.kernel->peaks.empty() ? kBytesInFlight / bytes : kMostSteps;
  return std::clamp<int64_t>(std::min(wanted, pieces.vectorCount() / kThreadsToFill), 1,
                             kMostSteps);
}

}  // namespace

// Neighbouring threads take neighbouring vectors, and the first threads of the grid an edge too.
Schedule scheduleElementwise(const Work& work) {
  Pieces pieces(work, work.kernel->keptAxes, Pieces::Cut::VectorsAndEdges);
  int64_t count = stepsFor(work, pieces);
  int64_t wanted =
      std::max(llvm::divideCeilSigned(pieces.vectorCount(), count), pieces.edgeCount());
  int64_t threads = blockSizeFor(work, wanted);
  int64_t blocks = llvm::divideCeilSigned(wanted, threads);
  auto emit = [=](Block& block, Scope& entry) {
    Builder& builder = entry.builder();
    // The one point's loads belong to no step, and the other threads' would race with its stores.
    if (entry.kernel().rowCount() == 1) entry.onlyWhere(builder.isBelow(block.thread(), 1));
    Peaks peaks(entry);
    auto finish = [&](Steps& steps) {
      steps.loadInputs(work);
      peaks.add(steps);
      steps.storePointResults();
    };

    Steps vectors(entry);
    mlir::Value first =
        builder.plus(builder.times(block.number(), threads * count), block.thread());
    for (int64_t step : llvm::seq(count)) {
      vectors.addVector(pieces, builder.plus(first, builder.index(step * threads)),
                        ((blocks - 1) * count + step + 1) * threads);
    }
    finish(vectors);

    if (pieces.edgeCount() > 0) {
      mlir::Value number = builder.plus(builder.times(block.number(), threads), block.thread());
      auto emitEdge = [&](Scope& inner) {
        Steps edge(inner);
        edge.addEdge(pieces, number, pieces.edgeCount());
        finish(edge);
      };
      onlyIf(entry, builder.isBelow(number, pieces.edgeCount()), emitEdge, peaks.partials());
    }
    peaks.publish(block);
  };
  return {blocks, threads, pieces.alignments(), emit};
}

}  // namespace stepc::codegen::gpu
