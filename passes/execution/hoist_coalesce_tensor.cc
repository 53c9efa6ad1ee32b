#include "llvm/ADT/DenseSet.h"
#include "passes/execution/copy_elider.h"
#include "passes/execution/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_HOISTCOALESCETENSORPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

/// Leaves one `exec.copy` for each slot, and moves the bucket to the top of its block.
SmallVector<exec::CopyOp> separateCopies(exec::CoalesceTensorOp bucket) {
  SmallVector<exec::CopyOp> copies;
  OpBuilder builder(bucket);
  for (auto [input, offset] : llvm::zip(bucket.getInputs(), bucket.getOffsets())) {
    if (elementCount(input) == 0) continue;
    Location location = exec::placeOf(input).buffer.getLoc();
    Value slot =
        exec::buildView(builder, location, {bucket, Layout::dense(shapeOf(input), offset)});
    copies.push_back(builder.create<exec::CopyOp>(location, input, slot));
  }
  bucket.getInputsMutable().clear();
  bucket->moveBefore(bucket->getBlock(), bucket->getBlock()->begin());
  return copies;
}

/// A bucket's memory is taken from where it is declared, so that should be no earlier than needed.
void sinkToFirstUses(Block& block) {
  DenseSet<Operation*> unused;
  for (Operation& op : block) {
    for (Value value : valuesUsedBy(&op)) {
      if (unused.erase(value.getDefiningOp())) value.getDefiningOp()->moveBefore(&op);
    }
    if (isa<exec::CoalesceTensorOp>(op)) unused.insert(&op);
  }
}

void hoistBuckets(Block& block) {
  SmallVector<exec::CopyOp> copies;
  for (auto bucket : llvm::to_vector(block.getOps<exec::CoalesceTensorOp>())) {
    if (!bucket.getInputs().empty()) llvm::append_range(copies, separateCopies(bucket));
  }
  if (copies.empty()) return;
  {
    CopyElider elider(block);
    for (exec::CopyOp copy : copies) {
      CopyElider::Obstacle obstacle = elider.produceInDestination(copy);
      if (!obstacle) continue;
      emitRemark(copy.getLoc()) << "this gradient's " << byteCount(copy.getSource())
                                << " bytes are copied into their bucket, because " << *obstacle;
    }
  }
  sinkToFirstUses(block);
}

struct HoistCoalesceTensorPass : impl::HoistCoalesceTensorPassBase<HoistCoalesceTensorPass> {
  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) {
      if (program.getArenaBytes()) continue;
      hoistBuckets(*program.getBody());
    }
  }
};

}  // namespace
}  // namespace stepc
