#include "passes/execution/commands.h"

#include <optional>
#include <utility>

#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

namespace {

void append(Operation* op, DenseSet<Operation*>& unplaced) {
  for (Value value : valuesUsedBy(op)) {
    if (unplaced.erase(value.getDefiningOp())) append(value.getDefiningOp(), unplaced);
  }
  op->moveBefore(op->getBlock(), op->getBlock()->end());
}

bool onlyNamesMemory(Operation& op, ArrayRef<exec::Access> accesses) {
  return accesses.empty() && op.getNumResults() == 1;
}

bool crossesStages(Operation* op) {
  if (auto loop = dyn_cast<exec::MicroBatchesOp>(op)) return !loop.getOps<exec::Message>().empty();
  if (auto wait = dyn_cast<exec::WaitOp>(op)) op = wait.getTransfer();
  auto transfer = dyn_cast<exec::Transfer>(op);
  return transfer && transfer.getAxis() == train::kStageAxis;
}

/// The orders that memory and SSA values do not show.
class Fences {
 public:
  void add(size_t number, Command& command) {
    if (turn_) command.earlier.push_back(*turn_);
    if (isa<exec::TurnOp>(command.op)) {
      llvm::append_range(command.earlier, llvm::seq(number));
      turn_ = number;
    }
    if (!crossesStages(command.op)) return;
    // Other stages run other programs, and count on what this one has started before it waits.
    if (lastStart_) command.earlier.push_back(*lastStart_);
    if (!isa<exec::WaitOp>(command.op)) lastStart_ = number;
  }

 private:
  std::optional<size_t> turn_;
  std::optional<size_t> lastStart_;
};

}  // namespace

std::vector<Command> commandsOf(Block& block) {
  std::vector<Command> commands;
  DenseMap<Operation*, size_t> numbers;
  exec::AccessHistory history;
  Fences fences;
  for (Operation& op : block) {
    Command command{&op, exec::accessesOf(&op)};
    if (onlyNamesMemory(op, command.accesses)) continue;
    size_t number = commands.size();
    command.earlier = history.add(number, command.accesses);
    for (Value value : valuesUsedBy(&op)) {
      auto definition = numbers.find(exec::bufferOf(value).getDefiningOp());
      if (definition != numbers.end()) command.earlier.push_back(definition->second);
    }
    fences.add(number, command);
    llvm::sort(command.earlier);
    command.earlier.erase(llvm::unique(command.earlier), command.earlier.end());
    for (size_t earlier : command.earlier) commands[earlier].later.push_back(number);
    numbers[&op] = number;
    commands.push_back(std::move(command));
  }
  return commands;
}

std::vector<Operation*> commandOrderOf(Block& block) {
  std::vector<Operation*> order;
  for (Operation& op : block) {
    if (!onlyNamesMemory(op, exec::accessesOf(&op))) order.push_back(&op);
  }
  return order;
}

void reorderCommands(Block& block, ArrayRef<Operation*> order) {
  DenseSet<Operation*> unplaced(llvm::from_range, llvm::make_pointer_range(block));
  for (Operation* command : order) unplaced.erase(command);
  SmallVector<Operation*> names;
  for (Operation& op : block) {
    if (unplaced.contains(&op)) names.push_back(&op);
  }
  for (Operation* command : order) append(command, unplaced);
  // What no command uses may still use a name that has moved.
  for (Operation* name : names) {
    if (unplaced.erase(name)) append(name, unplaced);
  }
}

llvm::MapVector<Value, Life> livesOf(Block& block) {
  llvm::MapVector<Value, Life> lives;
  for (Operation& op : block) {
    for (const exec::Access& access : exec::accessesOf(&op)) {
      Value buffer = access.place.buffer;
      if (exec::isInArena(buffer) && buffer.getParentBlock() == &block && byteCount(buffer) > 0) {
        lives.insert({buffer, {&op, &op}}).first->second.last = &op;
      }
    }
  }
  return lives;
}

}  // namespace stepc
