#include "passes/execution/copy_elider.h"
#include "passes/execution/fills.h"
#include "passes/execution/passes.h"

namespace stepc {

#define GEN_PASS_DEF_ELIDECOPIESPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

void elideCopies(Block& block) {
  // Bodies go first: a loop that updates in place touches less, as seen from outside.
  for (auto loop : block.getOps<exec::MicroBatchesOp>()) {
    if (loop.getSlotCount() == 1) elideCopies(*loop.getBody());
  }
  CopyElider elider(block);
  for (exec::CopyOp copy : llvm::to_vector(block.getOps<exec::CopyOp>())) {
    CopyElider::Obstacle obstacle = elider.produceInDestination(copy);
    if (obstacle) elider.consumeFromSource(copy);
  }
}

struct ElideCopiesPass : impl::ElideCopiesPassBase<ElideCopiesPass> {
  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      elideCopies(*program.getBody());
      mergeFills(*program.getBody());
    }
  }
};

}  // namespace
}  // namespace stepc
