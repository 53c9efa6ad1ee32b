#include "passes/cost/timeline.h"

#include <algorithm>
#include <map>

#include "dialects/train/step_ops.h"

namespace stepc {

using namespace mlir;

namespace {

exec::Transfer asCollective(Operation* op) {
  return isa<exec::Message>(op) ? nullptr : dyn_cast<exec::Transfer>(op);
}

/// A reduce-scatter and an all-gather are the two halves of an allreduce.
int64_t allreduceBytesLike(exec::Transfer collective) {
  int64_t bytes = 0;
  for (Value view : collective.getPayload()) bytes += byteCount(view);
  return isa<exec::AllreduceOp>(collective) ? bytes : bytes / 2;
}

}  // namespace

Timeline Timeline::of(exec::ProgramOp program) {
  Timeline timeline;
  SymbolTableCollection symbols;
  DenseMap<Value, size_t> indices;
  llvm::StringMap<int64_t> groupSizes;
  for (train::MeshAxis axis : train::meshOf(program)) groupSizes[axis.name] = axis.size;
  for (Operation& op : *program.getBody()) {
    timeline.total += estimateCommandWork(&op, symbols);
    if (exec::Transfer start = asCollective(&op)) {
      indices[start.getCompletion()] = timeline.collectives.size();
      timeline.collectives.push_back({allreduceBytesLike(start),
                                      start.getAxis().str(),
                                      groupSizes[start.getAxis()],
                                      timeline.total,
                                      {},
                                      0});
    } else if (auto wait = dyn_cast<exec::WaitOp>(op); wait && asCollective(wait.getTransfer())) {
      Collective& collective = timeline.collectives[indices.at(wait.getCompletion())];
      collective.beforeWait = timeline.total;
      collective.startedBeforeWait = std::ssize(timeline.collectives);
    }
  }
  return timeline;
}

Prediction predict(const Timeline& timeline, const LinkProfile& profile) {
  Prediction prediction{.computeSeconds = profile.computeSeconds(timeline.total)};
  // For the waits that follow each start: the computation before them, and their collective's end.
  std::map<int64_t, std::multimap<double, double>> waits;
  double linkFree = 0;
  for (auto [index, collective] : llvm::enumerate(timeline.collectives)) {
    double duration = profile.allreduceSeconds(collective.bytes, collective.groupSize);
    double start = profile.computeSeconds(collective.beforeStart) + prediction.exposedSeconds;
    linkFree = std::max(linkFree, start) + duration;
    prediction.communicationSeconds += duration;
    waits[collective.startedBeforeWait].emplace(profile.computeSeconds(collective.beforeWait),
                                                linkFree);
    for (auto [computed, end] : waits[static_cast<int64_t>(index) + 1]) {
      prediction.exposedSeconds = std::max(prediction.exposedSeconds, end - computed);
    }
  }
  return prediction;
}

}  // namespace stepc
