#include "passes/support/ordering.h"

#include <functional>
#include <optional>
#include <queue>
#include <vector>

#include "dialects/train/collective_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace stepc {

using namespace mlir;

SmallVector<Value> valuesUsedBy(Operation* op) {
  SmallVector<Value> values(op->getOperands());
  if (op->hasTrait<OpTrait::IsIsolatedFromAbove>()) return values;
  for (Region& region : op->getRegions()) {
    region.walk([&](Operation* nested) {
      llvm::copy_if(nested->getOperands(), std::back_inserter(values),
                    [&](Value value) { return !region.isAncestor(value.getParentRegion()); });
    });
  }
  return values;
}

bool meetsOtherStages(Operation* op) {
  auto step = op->getParentOfType<train::StepOp>();
  if (!step || !step.getStage()) return false;
  auto find = [](Operation* nested) {
    auto allreduce = dyn_cast<train::AllreduceOp>(nested);
    bool meets = allreduce ? allreduce.getAxis() == train::kStageAxis
                           : isa<train::SendOp, train::ReceiveOp>(nested);
    return meets ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(find).wasInterrupted();
}

void restoreDominance(Block& block) {
  std::vector<Operation*> ops;
  DenseMap<Operation*, size_t> numbers;
  for (Operation& op : block) {
    numbers[&op] = ops.size();
    ops.push_back(&op);
  }
  std::vector<SmallVector<size_t>> users(ops.size());
  std::vector<int> missing(ops.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  std::optional<size_t> lastMeeting;
  for (auto [number, op] : llvm::enumerate(ops)) {
    if (meetsOtherStages(op)) {
      if (lastMeeting) {
        users[*lastMeeting].push_back(number);
        ++missing[number];
      }
      lastMeeting = number;
    }
    for (Value value : valuesUsedBy(op)) {
      auto producer = numbers.find(value.getDefiningOp());
      if (producer == numbers.end()) continue;
      users[producer->second].push_back(number);
      ++missing[number];
    }
    if (missing[number] == 0) ready.push(number);
  }
  while (!ready.empty()) {
    size_t next = ready.top();
    ready.pop();
    ops[next]->moveBefore(&block, block.end());
    for (size_t user : users[next]) {
      if (--missing[user] == 0) ready.push(user);
    }
  }
}

void eraseDeadOps(Block& block) {
  for (Operation& op : llvm::make_early_inc_range(llvm::reverse(block))) {
    if (isOpTriviallyDead(&op)) op.erase();
  }
}

}  // namespace stepc
