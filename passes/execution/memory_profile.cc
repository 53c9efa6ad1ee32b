#include "passes/execution/memory_profile.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace stepc {

using namespace mlir;

MemoryProfile::MemoryProfile(Block& block, ArrayRef<Command> commands)
    : commands_(commands), live_(commands.size() + 1) {
  DenseMap<Operation*, size_t> times;
  for (auto [time, command] : llvm::enumerate(commands)) times[command.op] = time;
  for (auto& [buffer, life] : livesOf(block)) {
    Span span = spans_[buffer] = {times.at(life.first), times.at(life.last)};
    live_.add(span.first, span.last + 1, byteCount(buffer));
  }
  for (auto loop : block.getOps<exec::MicroBatchesOp>()) {
    int64_t inside = MemoryProfile(*loop.getBody(), commandsOf(*loop.getBody())).peak();
    live_.add(times.at(loop), times.at(loop) + 1, inside);
  }
}

int64_t MemoryProfile::peak() const { return live_.highest(0, commands_.size() + 1); }

bool MemoryProfile::tryToAdvance(size_t command, size_t time, int64_t limit) {
  llvm::SmallMapVector<Value, Span*, 4> bornLater;
  for (const exec::Access& access : commands_[command].accesses) {
    auto span = spans_.find(access.place.buffer);
    if (span != spans_.end() && span->second.first > time) bornLater[span->first] = &span->second;
  }
  auto lengthenLives = [&](int64_t sign) {
    for (auto [buffer, span] : bornLater) live_.add(time, span->first, sign * byteCount(buffer));
  };
  lengthenLives(1);
  if (live_.highest(time, command + 1) > limit) {
    lengthenLives(-1);
    return false;
  }
  for (Span* span : llvm::make_second_range(bornLater)) span->first = time;
  return true;
}

int64_t MemoryProfile::peakInTurns(size_t first, ArrayRef<size_t> turns) const {
  DenseMap<Value, Span> touched;
  for (auto [command, turn] : llvm::zip(commands_.drop_front(first), turns)) {
    for (const exec::Access& access : command.accesses) {
      if (!spans_.contains(access.place.buffer)) continue;
      Span& span = touched.try_emplace(access.place.buffer, Span{turn, turn}).first->second;
      span = {std::min(span.first, turn), std::max(span.last, turn)};
    }
  }
  std::vector<int64_t> live(*llvm::max_element(turns) + 2);
  live.front() = live_.highest(first, first + 1);
  for (auto [buffer, span] : touched) {
    Span life = spans_.at(buffer);
    if (life.first == first) live.front() -= byteCount(buffer);
    if (life.first >= first) live[span.first] += byteCount(buffer);
    if (life.last < first + turns.size()) live[span.last + 1] -= byteCount(buffer);
  }
  std::partial_sum(live.begin(), live.end(), live.begin());
  return *llvm::max_element(live);
}

}  // namespace stepc
