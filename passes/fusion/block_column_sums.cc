#include <algorithm>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/step_ops.h"
#include "passes/fusion/inlining.h"
#include "passes/fusion/passes.h"
#include "passes/fusion/runs.h"
#include "passes/support/blocks.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_BLOCKCOLUMNSUMSPASS
#include "passes/fusion/passes.h.inc"

using namespace mlir;

namespace {

/// A block's sums are then small beside it, and short enough to be taken in f32.
constexpr int64_t kFewestRows = 16;
constexpr int64_t kMostRows = 256;
constexpr int64_t kWantedBlocks = 16;

/// Whether it sums over leading axes, as the gradient of a bias does.
bool sumsColumns(train::ReduceSumOp op) {
  ArrayRef<int64_t> axes = op.getAxes();
  return !axes.empty() && axes.back() + 1 == std::ssize(axes) && elementCount(op) > 1 &&
         elementCount(op.getInput()) > 0;
}

/// The factor of `rows` that is nearest above the wanted height, or else below it, or else `rows`.
int64_t blockHeight(int64_t rows) {
  int64_t wanted = std::clamp(rows / kWantedBlocks, 2 * kFewestRows, kMostRows);
  for (int64_t height = wanted; height < std::min(rows, 2 * kMostRows); ++height) {
    if (rows % height == 0) return height;
  }
  for (int64_t height = wanted; height >= kFewestRows; --height) {
    if (rows % height == 0) return height;
  }
  return rows;
}

/// The tensor that a value is, or is a view or a wider copy of.
Value sourceOf(Value value) {
  Operation* op = baseOf(value).getDefiningOp();
  return op && isWidening(op) ? sourceOf(op->getOperand(0)) : baseOf(value);
}

/// Makes a value again from its source.
Value rebuild(OpBuilder& builder, Value value) {
  if (value == sourceOf(value)) return value;
  Value operand = rebuild(builder, value.getDefiningOp()->getOperand(0));
  Operation* copy = builder.clone(*value.getDefiningOp());
  copy->setOperand(0, operand);
  return copy->getResult(0);
}

void sumByBlocks(train::ReduceSumOp op, Operation* place) {
  ImplicitLocOpBuilder builder(op.getLoc(), place);
  Value input = rebuild(builder, op.getInput());
  int64_t columns = elementCount(op);
  int64_t rows = elementCount(input) / columns;
  int64_t height = blockHeight(rows);
  train::Expr blocks = reshape(train::widen({builder, input}), {rows / height, height, columns});
  op.replaceAllUsesWith(castLike(reshape(sum(sum(blocks, 1), 0), shapeOf(op)), op).value());
}

void blockColumnSums(Block& block, int64_t leastElements) {
  // For the results of fusible ops, the milestone after them. No sum moves past an effect.
  DenseMap<Value, Operation*> endOfRun;
  SmallVector<Value> run;
  for (Operation& op : block) {
    auto sum = dyn_cast<train::ReduceSumOp>(op);
    if (sum && sumsColumns(sum) && elementCount(sum.getInput()) >= leastElements) {
      sumByBlocks(sum, endOfRun.lookup_or(sourceOf(sum.getInput()), &op));
    } else if (isFusible(&op)) {
      run.push_back(op.getResult(0));
    } else if (isMilestone(&op)) {
      for (Value value : std::exchange(run, {})) endOfRun[value] = &op;
    }
    if (!isMemoryEffectFree(&op)) {
      endOfRun.shrink_and_clear();
      run.clear();
    }
  }
  eraseDeadOps(block);
}

struct BlockColumnSumsPass : impl::BlockColumnSumsPassBase<BlockColumnSumsPass> {
  using Base::Base;

  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      for (Block* block : withLoopBodies<train::MicroBatchesOp>(*step.getBody())) {
        blockColumnSums(*block, leastElements);
      }
    }
  }
};

}  // namespace
}  // namespace stepc
