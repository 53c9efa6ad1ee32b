#include "dialects/exec/halves.h"

namespace stepc::exec {

using namespace mlir;

TurnOp turnOf(MicroBatchesOp loop) {
  auto turns = loop.getOps<TurnOp>();
  return turns.empty() ? nullptr : *turns.begin();
}

llvm::iterator_range<Block::iterator> halfOf(MicroBatchesOp loop, bool isBackward) {
  Block& body = *loop.getBody();
  auto turn = llvm::find_if(body, llvm::IsaPred<TurnOp>);
  if (!isBackward) return {body.begin(), turn};
  return {turn == body.end() ? turn : std::next(turn), body.end()};
}

std::vector<HalfRun> runsOf(MicroBatchesOp loop) {
  int64_t count = loop.getCount();
  int64_t slots = loop.getSlotCount();
  bool hasTurn = turnOf(loop) != nullptr;
  std::vector<HalfRun> runs;
  for (int64_t next = 0; next < count + slots; ++next) {
    // A micro-batch ends, and hands its slot to the next.
    if (hasTurn && next >= slots) runs.push_back({true, next - slots, next % slots});
    if (next < count) runs.push_back({false, next, next % slots});
  }
  return runs;
}

}  // namespace stepc::exec
