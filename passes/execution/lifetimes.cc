#include "passes/execution/lifetimes.h"

#include <algorithm>
#include <utility>

#include "dialects/exec/halves.h"
#include "passes/execution/commands.h"

namespace stepc {

using namespace mlir;

std::vector<Lifetime> lifetimesOf(exec::ProgramOp program) {
  DenseMap<Operation*, int64_t> starts;
  DenseMap<Operation*, int64_t> ends;
  int64_t time = 0;
  program.walk([&](Operation* op, const WalkStage& stage) {
    if (stage.isBeforeAllRegions()) starts[op] = ++time;
    if (stage.isAfterAllRegions()) ends[op] = time;
  });
  std::vector<Lifetime> lifetimes;
  for (auto& [buffer, life] : livesOf(*program.getBody())) {
    lifetimes.push_back({buffer, starts.at(life.first), ends.at(life.last)});
  }
  for (auto loop : program.getOps<exec::MicroBatchesOp>()) {
    int64_t slots = loop.getSlotCount();
    int64_t turn = slots > 1 ? starts.at(exec::turnOf(loop)) : 0;
    for (auto& [buffer, life] : livesOf(*loop.getBody())) {
      Lifetime own{buffer, starts.at(life.first), ends.at(life.last)};
      bool spansTurn = own.first < turn && turn < own.last;
      lifetimes.push_back(spansTurn ? Lifetime{buffer, starts.at(loop), ends.at(loop), slots}
                                    : own);
    }
  }
  return lifetimes;
}

int64_t peakBytes(ArrayRef<Lifetime> lifetimes) {
  std::vector<std::pair<int64_t, int64_t>> changes;
  for (const Lifetime& lifetime : lifetimes) {
    int64_t bytes = byteCount(lifetime.buffer) * lifetime.slots;
    changes.emplace_back(lifetime.first, bytes);
    changes.emplace_back(lifetime.last + 1, -bytes);
  }
  llvm::sort(changes);
  int64_t live = 0;
  int64_t peak = 0;
  for (int64_t change : llvm::make_second_range(changes)) peak = std::max(peak, live += change);
  return peak;
}

}  // namespace stepc
