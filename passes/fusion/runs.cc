#include "passes/fusion/runs.h"

#include <algorithm>

#include "dialects/train/collective_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseSet.h"
#include "passes/fusion/inlining.h"

namespace stepc {

using namespace mlir;

namespace {

/// How many times fewer elements than the largest of its run a small tensor has.
constexpr int64_t kSmall = 16;

/// 0 for an op that no kernel does.
int64_t largestTensorOf(Operation* op) {
  if (!isFusible(op)) return 0;
  int64_t count = elementCount(op->getResult(0));
  for (Value operand : op->getOperands()) count = std::max(count, elementCount(operand));
  return count;
}

void deferSmallWork(ArrayRef<Operation*> run) {
  int64_t largest = 0;
  for (Operation* op : run) largest = std::max(largest, largestTensorOf(op));
  auto isLarge = [&](Operation* op) { return largestTensorOf(op) * kSmall > largest; };
  // A reader that moved past the update of its state would keep that from happening in place.
  auto isState = [](Value value) { return baseOf(value).getDefiningOp<train::ReadOp>(); };
  while (!run.empty() && !isLarge(run.back())) run = run.drop_back();
  DenseSet<Value> needed;
  for (Operation* op : llvm::reverse(run)) {
    bool isLight = isa<train::Viewing>(op) ||
                   (isFusible(op) && !isLarge(op) && llvm::none_of(op->getOperands(), isState));
    if (isLight && !needed.contains(op->getResult(0))) {
      op->moveAfter(run.back());
    } else {
      needed.insert_range(op->getOperands());
    }
  }
}

}  // namespace

bool isMilestone(Operation* op) {
  using namespace train;
  return !isFusible(op) &&
         !isa<AllreduceOp, AxisIndexOp, CoalesceTensorOp, CommitOp, ConcatOp, ConstantOp, KernelOp,
              MicroBatchOp, ReadOp, ReportFaultOp, ShardOp, Viewing>(op);
}

void deferSmallWork(Block& block) {
  SmallVector<Operation*> run;
  for (Operation& op : block) {
    if (isMilestone(&op)) {
      deferSmallWork(run);
      run.clear();
    } else {
      run.push_back(&op);
    }
  }
}

}  // namespace stepc
