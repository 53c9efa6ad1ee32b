#include "dialects/exec/halves.h"

#include <iterator>
#include <utility>

#include "llvm/ADT/DenseMap.h"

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

SmallVector<Access, 4> sharedAccessesOf(Operation* command) {
  SmallVector<Access, 4> accesses = accessesOf(command);
  llvm::erase_if(accesses, [&](const Access& access) {
    return Value(access.place.buffer).getParentBlock() == command->getBlock();
  });
  return accesses;
}

SmallVector<Clash> findMemoryClashes(MicroBatchesOp loop) {
  auto forward = llvm::to_vector(llvm::make_pointer_range(halfOf(loop, /*isBackward=*/false)));
  AccessHistory history;
  for (auto [number, op] : llvm::enumerate(forward)) history.add(number, sharedAccessesOf(op));
  SmallVector<Clash> clashes;
  for (Operation& op : halfOf(loop, /*isBackward=*/true)) {
    SmallVector<size_t> conflicts = history.conflictsOf(sharedAccessesOf(&op));
    if (!conflicts.empty()) clashes.push_back({forward[conflicts.back()], &op});
  }
  return clashes;
}

std::optional<Clash> findMessageClash(MicroBatchesOp loop) {
  auto routeOf = [](Message message) { return std::pair(message->getName(), message.getPeer()); };
  DenseMap<std::pair<OperationName, int64_t>, Operation*> forward;
  for (Operation& op : halfOf(loop, /*isBackward=*/false)) {
    if (auto message = dyn_cast<Message>(op)) forward[routeOf(message)] = &op;
  }
  for (Operation& op : halfOf(loop, /*isBackward=*/true)) {
    auto message = dyn_cast<Message>(op);
    if (!message) continue;
    if (Operation* other = forward.lookup(routeOf(message))) return Clash{other, &op};
  }
  return std::nullopt;
}

}  // namespace stepc::exec
