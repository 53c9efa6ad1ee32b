#include <optional>
#include <vector>

#include "dialects/exec/place.h"
#include "passes/execution/lifetimes.h"
#include "passes/execution/packing.h"
#include "passes/execution/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_PLANMEMORYPASS
#include "passes/execution/passes.h.inc"

using namespace mlir;

namespace {

int64_t paddedBytes(Value buffer) {
  return static_cast<int64_t>(llvm::alignTo(byteCount(buffer), exec::kBufferAlignment));
}

void place(Value buffer, int64_t offset, int64_t slots) {
  auto alloc = buffer.getDefiningOp<exec::AllocOp>();
  if (!alloc) return buffer.getDefiningOp<exec::CoalesceTensorOp>().setOffset(offset);
  alloc.setOffset(offset);
  alloc.setStride(slots > 1 ? std::optional(paddedBytes(buffer)) : std::nullopt);
}

void plan(exec::ProgramOp program) {
  // A buffer that nothing touches would still need room in the arena.
  program.walk([](Block* block) { eraseDeadOps(*block); });
  // An empty buffer can be anywhere.
  program.walk([](Operation* op) {
    if (op->getNumResults() == 1 && exec::isInArena(op->getResult(0)))
      place(op->getResult(0), 0, 1);
  });
  std::vector<Lifetime> lifetimes = lifetimesOf(program);
  std::vector<Demand> demands;
  for (const auto& [buffer, first, last, slots] : lifetimes) {
    demands.push_back({first, last, paddedBytes(buffer) * slots});
  }
  Packing packing = pack(demands);
  for (auto [lifetime, offset] : llvm::zip_equal(lifetimes, packing.offsets)) {
    place(lifetime.buffer, offset, lifetime.slots);
  }
  program.setArenaBytes(packing.bytes);
}

struct PlanMemoryPass : impl::PlanMemoryPassBase<PlanMemoryPass> {
  void runOnOperation() override {
    for (exec::ProgramOp program : getOperation().getOps<exec::ProgramOp>()) plan(program);
  }
};

}  // namespace
}  // namespace stepc
