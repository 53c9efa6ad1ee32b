#include "interpreter/last_uses.h"

#include "dialects/train/training_ops.h"

namespace stepc::interpreter {

using namespace mlir;

LastUses::LastUses(Block& body) {
  // Finite differences run earlier ops again, and only small programs have them.
  if (body.walk([](train::GradOp) { return WalkResult::interrupt(); }).wasInterrupted()) return;

  auto record = [&](Value value) {
    Block* block = value.getParentBlock();
    Operation* last = value.getDefiningOp();
    for (Operation* user : value.getUsers()) {
      user = block->findAncestorOpInBlock(*user);
      if (!last || last->isBeforeInBlock(user)) last = user;
    }
    if (last) dead_[last].push_back(value);
  };
  llvm::for_each(body.getArguments(), record);
  body.walk([&](Operation* op) { llvm::for_each(op->getResults(), record); });
}

ArrayRef<Value> LastUses::deadAfter(Operation& op) const {
  auto found = dead_.find(&op);
  return found == dead_.end() ? ArrayRef<Value>() : found->second;
}

}  // namespace stepc::interpreter
