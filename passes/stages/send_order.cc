#include "passes/stages/send_order.h"

#include <algorithm>
#include <cstddef>

#include "dialects/train/collective_ops.h"
#include "dialects/train/step_ops.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

void sendEarly(Block& block, Block::iterator begin) {
  Operation* end = block.getTerminator();
  auto ops = llvm::to_vector(llvm::make_pointer_range(llvm::make_range(begin, end->getIterator())));
  SmallVector<Operation*> messages = llvm::filter_to_vector(ops, meetsOtherStages);

  // An op's rank is the number of the first message that needs it.
  DenseMap<Operation*, size_t> ranks;
  const size_t unhurried = messages.size();
  auto rankOf = [&](Operation* op) { return ranks.lookup_or(op, unhurried); };
  bool isOnlyKept = true;
  while (!messages.empty() && isa<train::ReceiveOp>(messages.back())) {
    Operation* receive = messages.pop_back_val();
    isOnlyKept &=
        llvm::all_of(receive->getUsers(), llvm::IsaPred<train::CommitOp, train::ReturnOp>);
    if (!isOnlyKept) continue;
    ranks[receive] = unhurried + 1;
    for (Operation* user : receive->getUsers()) ranks[user] = unhurried + 1;
  }
  for (auto [number, message] : llvm::enumerate(messages)) ranks[message] = number;
  for (Operation* op : llvm::reverse(ops)) {
    size_t rank = rankOf(op);
    for (Value value : valuesUsedBy(op)) {
      if (rank < rankOf(value.getDefiningOp())) ranks[value.getDefiningOp()] = rank;
    }
  }
  llvm::stable_sort(ops, [&](Operation* lhs, Operation* rhs) { return rankOf(lhs) < rankOf(rhs); });
  for (Operation* op : ops) op->moveBefore(end);
}

}  // namespace stepc
