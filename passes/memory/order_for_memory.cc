#include <algorithm>
#include <utility>
#include <vector>

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SetVector.h"
#include "passes/execution/commands.h"
#include "passes/execution/fences.h"
#include "passes/memory/passes.h"
#include "passes/support/blocks.h"

namespace stepc {

#define GEN_PASS_DEF_ORDERFORMEMORYPASS
#include "passes/memory/passes.h.inc"

using namespace mlir;

namespace {

class Orderer {
 public:
  Orderer(Block& block, int64_t leastBytes)
      : block_(block), leastBytes_(leastBytes), commands_(commandsOf(block)) {}

  void run() {
    findMoves();
    // Each command follows the one whose number is one less than its slot.
    std::vector<size_t> slots;
    size_t start = 0;
    for (auto [number, command] : llvm::enumerate(commands_)) {
      size_t slot = moves_[number] ? start : number + 1;
      for (size_t earlier : command.earlier) slot = std::max(slot, slots[earlier]);
      slots.push_back(slot);
      if (isFence(command.op)) start = number + 1;
    }
    if (llvm::is_sorted(slots)) return;
    auto order = llvm::to_vector(llvm::seq(commands_.size()));
    llvm::stable_sort(order, [&](size_t a, size_t b) { return slots[a] < slots[b]; });
    reorderCommands(block_,
                    llvm::map_to_vector(order, [&](size_t at) { return commands_[at].op; }));
  }

 private:
  /// The launches that free enough, and the small commands that those need.
  void findMoves() {
    for (auto [number, command] : llvm::enumerate(commands_)) {
      for (Value buffer : buffersOf(command)) users_[buffer].push_back(number);
    }
    moves_.resize(commands_.size());
    for (size_t number : llvm::reverse(llvm::seq(commands_.size()))) {
      if (isa<exec::LaunchOp>(commands_[number].op) && bytesFreedBy(number) >= leastBytes_) {
        moves_[number] = true;
        followOtherUsers(number);
      }
      if (!moves_[number]) continue;
      for (size_t earlier : commands_[number].earlier) {
        if (isSmall(commands_[earlier])) moves_[earlier] = true;
      }
    }
  }

  /// Those that it uses of the buffers that the block declares in the arena.
  llvm::SmallSetVector<Value, 8> buffersOf(const Command& command) const {
    llvm::SmallSetVector<Value, 8> buffers;
    for (const exec::Access& access : command.accesses) {
      Value buffer = access.place.buffer;
      if (exec::isInArena(buffer) && buffer.getParentBlock() == &block_) buffers.insert(buffer);
    }
    return buffers;
  }

  int64_t bytesFreedBy(size_t number) const {
    int64_t bytes = 0;
    for (Value buffer : buffersOf(commands_[number])) {
      if (users_.at(buffer).back() == number) bytes += byteCount(buffer);
      if (users_.at(buffer).front() == number) bytes -= byteCount(buffer);
    }
    return bytes;
  }

  /// A launch frees a buffer only as long as it stays the last to use it.
  void followOtherUsers(size_t number) {
    for (Value buffer : buffersOf(commands_[number])) {
      ArrayRef<size_t> users = users_.at(buffer);
      if (users.back() != number || byteCount(buffer) < leastBytes_) continue;
      llvm::append_range(commands_[number].earlier, users.drop_back());
    }
  }

  bool isSmall(const Command& command) const {
    return isa<exec::LaunchOp, exec::CopyOp>(command.op) &&
           llvm::all_of(command.accesses, [&](const exec::Access& access) {
             return byteCount(access.place.buffer) < leastBytes_;
           });
  }

  Block& block_;
  int64_t leastBytes_;
  std::vector<Command> commands_;
  /// The commands that use each buffer, in order.
  DenseMap<Value, SmallVector<size_t>> users_;
  std::vector<bool> moves_;
};

struct OrderForMemoryPass : impl::OrderForMemoryPassBase<OrderForMemoryPass> {
  using Base::Base;

  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      for (Block* block : withLoopBodies<exec::MicroBatchesOp>(*program.getBody())) {
        Orderer(*block, leastBytes).run();
      }
    }
  }
};

}  // namespace
}  // namespace stepc
