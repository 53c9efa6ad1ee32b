#include <deque>
#include <functional>
#include <queue>
#include <vector>

#include "dialects/exec/access.h"
#include "llvm/ADT/SetVector.h"
#include "mlir/IR/IRMapping.h"
#include "passes/execution/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_OVERLAPCOMMUNICATIONPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

constexpr int64_t kScalarBytes = 8;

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
  auto collective = llvm::find_if(ops, llvm::IsaPred<exec::AllreduceOp>);
  auto loop = std::find_if(collective, ops.end(), llvm::IsaPred<exec::MicroBatchesOp>);
  if (loop != ops.end()) peelLastMicroBatch(cast<exec::MicroBatchesOp>(*loop));
}

/// Orders a block's commands by their dependences. Ops that only name memory are not scheduled:
/// each goes just before its first user.
class Scheduler {
 public:
  explicit Scheduler(Block& block) : block_(block) {
    for (Operation& op : block) {
      SmallVector<exec::Access, 4> accesses = exec::accessesOf(&op);
      if (accesses.empty() && op.getNumResults() == 1) {
        unplaced_.insert(&op);
      } else {
        addCommand(&op, accesses);
      }
    }
  }

  void run() {
    for (auto [index, command] : llvm::enumerate(commands_)) {
      if (command.missing == 0) release(index);
    }
    while (true) {
      if (!starts_.empty()) {
        schedule(pop(starts_));
      } else if (!computations_.empty()) {
        schedule(pop(computations_));
      } else if (!waits_.empty()) {
        size_t oldest = waits_.front();
        waits_.pop_front();
        schedule(oldest);
      } else {
        return;
      }
    }
  }

 private:
  /// Commands by their turn, and their index.
  using Entry = std::pair<size_t, size_t>;
  using InOrder = std::priority_queue<Entry, std::vector<Entry>, std::greater<>>;

  struct Command {
    Operation* op;
    SmallVector<size_t> followers;
    int missing = 0;
  };

  struct History {
    std::vector<std::pair<size_t, exec::Access>> reads;
    std::vector<std::pair<size_t, exec::Access>> writes;
  };

  static size_t pop(InOrder& queue) {
    size_t first = queue.top().second;
    queue.pop();
    return first;
  }

  void addCommand(Operation* op, ArrayRef<exec::Access> accesses) {
    size_t index = commands_.size();
    commands_.push_back({op, {}});
    indices_[op] = index;
    llvm::SmallSetVector<size_t, 8> earlier;
    for (Value value : valuesUsedBy(op)) {
      if (isa<exec::ViewType>(value.getType())) value = exec::placeOf(value).buffer;
      auto definition = indices_.find(value.getDefiningOp());
      if (definition != indices_.end()) earlier.insert(definition->second);
    }
    for (const exec::Access& access : accesses) {
      History& history = histories_[access.place.buffer];
      auto follow = [&](const auto& events) {
        for (const auto& [command, other] : events) {
          if (command != index && access.conflictsWith(other)) earlier.insert(command);
        }
      };
      follow(history.writes);
      if (access.writes) follow(history.reads);
      (access.writes ? history.writes : history.reads).emplace_back(index, access);
    }
    for (size_t command : earlier) commands_[command].followers.push_back(index);
    commands_[index].missing = static_cast<int>(earlier.size());
  }

  void release(size_t index) {
    const Command& command = commands_[index];
    auto wait = dyn_cast<exec::WaitOp>(command.op);
    if (!wait)
      return (isa<exec::AllreduceOp>(command.op) ? starts_ : computations_).emplace(index, index);
    // Running later commands early, to put off a wait for a mere count, would only cost memory.
    Value view = wait.getCompletion().getDefiningOp<exec::AllreduceOp>().getView();
    if (byteCount(view) <= kScalarBytes && !command.followers.empty()) {
      return computations_.emplace(command.followers.front(), index);
    }
    waits_.push_back(index);
  }

  void append(Operation* op) {
    for (Value value : valuesUsedBy(op)) {
      if (unplaced_.erase(value.getDefiningOp())) append(value.getDefiningOp());
    }
    op->moveBefore(&block_, block_.end());
  }

  void schedule(size_t index) {
    append(commands_[index].op);
    for (size_t follower : commands_[index].followers) {
      if (--commands_[follower].missing == 0) release(follower);
    }
  }

  Block& block_;
  std::vector<Command> commands_;
  DenseMap<Operation*, size_t> indices_;
  DenseMap<Value, History> histories_;
  DenseSet<Operation*> unplaced_;
  InOrder starts_;
  InOrder computations_;
  std::deque<size_t> waits_;
};

struct OverlapCommunicationPass : impl::OverlapCommunicationPassBase<OverlapCommunicationPass> {
  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      Block& block = *program.getBody();
      if (block.getOps<exec::AllreduceOp>().empty()) continue;
      peelLastLoopBeforeCollectives(block);
      eraseDeadOps(block);
      Scheduler(block).run();
    }
  }
};

}  // namespace
}  // namespace stepc
