#include "dialects/train/formulas.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/verification.h"
#include "mlir/IR/Matchers.h"
#include "passes/memory/passes.h"

namespace stepc {

#define GEN_PASS_DEF_COMPACTSCATTERSPASS
#include "passes/memory/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

constexpr int64_t kLeastRowsPerIndex = 4;

bool isUsedOnlyByKernels(Value tensor) {
  return llvm::all_of(tensor.getUsers(), [&](Operation* user) {
    if (user->getBlock() != tensor.getParentBlock()) return false;
    if (isa<train::Viewing>(user)) return isUsedOnlyByKernels(user->getResult(0));
    return isa<train::Pointwise, train::Reducing>(user);
  });
}

bool addsFewRowsToZeros(train::ScatterOp op) {
  int64_t rows = shapeOf(op)[op.getAxis()];
  int64_t count = shapeOf(op.getIndices())[op.getAxis()];
  return op.getMode() == train::ScatterMode::Add && matchPattern(op.getInput(), m_PosZeroFloat()) &&
         count > 0 && elementCount(op.getIndices()) == count &&
         shapeOf(op.getUpdates())[op.getAxis()] == count && count * kLeastRowsPerIndex <= rows &&
         elementCount(op) > rows;
}

void compact(train::ScatterOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto [indices, updates] = train::exprs(builder, op.getIndices(), op.getUpdates());
  int64_t axis = op.getAxis();
  int64_t count = indices.shape()[axis];
  // A row's slot is the position of an index that names it. The other rows share the last slot.
  Expr unnamed = train::full(builder, train::withExtent(indices.shape(), axis, shapeOf(op)[axis]),
                             builder.getI64Type(), static_cast<double>(count));
  Expr slots = scatter(train::ScatterMode::Set, unnamed, indices,
                       train::iota(builder, indices.shape()), axis);
  Expr zeros = train::full(builder, train::withExtent(shapeOf(op), axis, count + 1),
                           updates.elementType(), 0);
  Expr sums = scatter(train::ScatterMode::Add, zeros, gather(slots, indices, axis), updates, axis);
  op.replaceAllUsesWith(gather(sums, slots, axis).value());
  op.erase();
}

struct CompactScattersPass : impl::CompactScattersPassBase<CompactScattersPass> {
  using Base::Base;

  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      step.walk([&](train::ScatterOp op) {
        if (byteCount(op) >= leastBytes && addsFewRowsToZeros(op) && isUsedOnlyByKernels(op)) {
          compact(op);
        }
      });
    }
  }
};

}  // namespace
}  // namespace stepc
