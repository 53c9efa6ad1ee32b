#include <functional>
#include <queue>
#include <vector>

#include "mlir/IR/IRMapping.h"
#include "passes/execution/commands.h"
#include "passes/execution/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_OVERLAPCOMMUNICATIONPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

constexpr int64_t kScalarBytes = 8;

bool isCollective(Operation& op) { return isa<exec::Transfer>(op) && !isa<exec::Message>(op); }

bool isPipelined(exec::MicroBatchesOp loop) {
  return llvm::any_of(*loop.getBody(), llvm::IsaPred<exec::Message, exec::TurnOp>);
}

void peelLastMicroBatch(exec::MicroBatchesOp loop) {
  int64_t last = loop.getCount() - 1;
  OpBuilder builder(loop.getContext());
  builder.setInsertionPointAfter(loop);
  IRMapping mapping;
  for (Operation& op : *loop.getBody()) {
    auto piece = dyn_cast<exec::MicroBatchOp>(op);
    if (!piece) {
      builder.clone(op, mapping);
      continue;
    }
    exec::Place whole = exec::placeOf(piece.getSource());
    Layout layout =
        Layout::dense(shapeOf(piece), whole.layout.offset() + last * elementCount(piece));
    mapping.map(piece, exec::buildView(builder, op.getLoc(), {whole.buffer, layout}));
  }
  if (last == 0) return loop.erase();
  loop.setCount(last);
}

/// Earlier loops only count labels, which is too little work to hide anything behind.
void peelLastLoopBeforeCollectives(Block& block) {
  auto ops = llvm::reverse(block);
  auto collective = llvm::find_if(ops, isCollective);
  auto loop = std::find_if(collective, ops.end(), llvm::IsaPred<exec::MicroBatchesOp>);
  if (loop == ops.end()) return;
  auto last = cast<exec::MicroBatchesOp>(*loop);
  if (!isPipelined(last)) peelLastMicroBatch(last);
}

/// Running later commands early, to put off this wait, would only cost memory: it is for a mere
/// count, or for what nearly all of them need.
bool isAwaitedInPlace(exec::Transfer transfer) {
  OperandRange payload = transfer.getPayload();
  return isa<exec::ReceiveOp>(transfer) ||
         (payload.size() == 1 && byteCount(payload.front()) <= kScalarBytes);
}

/// Orders a block's commands by their dependences.
class Scheduler {
 public:
  explicit Scheduler(Block& block) : block_(block), commands_(commandsOf(block)) {}

  void run() {
    for (auto [index, command] : llvm::enumerate(commands_)) {
      missing_.push_back(command.earlier.size());
      if (missing_.back() == 0) release(index);
    }
    while (true) {
      if (!starts_.empty()) {
        schedule(pop(starts_));
      } else if (!computations_.empty()) {
        schedule(pop(computations_));
      } else if (!waits_.empty()) {
        schedule(pop(waits_));
      } else {
        return reorderCommands(block_, order_);
      }
    }
  }

 private:
  /// Commands by their turn, and their index.
  using Entry = std::pair<size_t, size_t>;
  using InOrder = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  static size_t pop(InOrder& queue) {
    size_t first = queue.top().second;
    queue.pop();
    return first;
  }

  void release(size_t index) {
    const Command& command = commands_[index];
    auto wait = dyn_cast<exec::WaitOp>(command.op);
    if (!wait) {
      InOrder& queue = isa<exec::Transfer>(command.op) ? starts_ : computations_;
      return queue.emplace(index, index);
    }
    if (isAwaitedInPlace(wait.getTransfer()) && !command.later.empty()) {
      return computations_.emplace(command.later.front(), index);
    }
    // A send's wait brings nothing to work on, and its partner may be busy for long.
    size_t delay = isa<exec::SendOp>(wait.getTransfer()) ? commands_.size() : 0;
    waits_.emplace(order_.size() + delay, index);
  }

  void schedule(size_t index) {
    order_.push_back(commands_[index].op);
    for (size_t follower : commands_[index].later) {
      if (--missing_[follower] == 0) release(follower);
    }
  }

  Block& block_;
  std::vector<Command> commands_;
  /// For each command, how many of those before it are still to be scheduled.
  std::vector<size_t> missing_;
  std::vector<Operation*> order_;
  InOrder starts_;
  InOrder computations_;
  InOrder waits_;
};

struct OverlapCommunicationPass : impl::OverlapCommunicationPassBase<OverlapCommunicationPass> {
  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      Block& block = *program.getBody();
      for (auto loop : block.getOps<exec::MicroBatchesOp>()) {
        if (!loop.getOps<exec::Message>().empty()) Scheduler(*loop.getBody()).run();
      }
      if (block.getOps<exec::Transfer>().empty()) continue;
      peelLastLoopBeforeCollectives(block);
      eraseDeadOps(block);
      Scheduler(block).run();
    }
  }
};

}  // namespace
}  // namespace stepc
