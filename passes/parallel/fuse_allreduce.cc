#include <tuple>

#include "dialects/train/collective_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/MapVector.h"
#include "passes/cost/link_profile.h"
#include "passes/parallel/bucketing.h"
#include "passes/parallel/buckets.h"
#include "passes/parallel/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_FUSEALLREDUCEPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;
using train::AllreduceOp;

namespace {

/// When each value is ready. A loop's results are ready as its last micro-batch makes them.
class Readiness {
 public:
  struct Moment {
    /// Orders moments that the estimate cannot tell apart.
    int64_t order = 0;
    double seconds = 0;
  };

  Readiness(Block& block, const LinkProfile& profile) : profile_(profile) { visit(block); }

  Moment of(Value value) const { return moments_.lookup(value); }

 private:
  void visit(Block& block) {
    for (Operation& op : block) {
      ++now_.order;
      now_.seconds += profile_.computeSeconds(estimateTensorWork(&op));
      for (Value result : op.getResults()) {
        moments_[result] = isa<train::Viewing>(op) ? of(op.getOperand(0)) : now_;
      }
      auto loop = dyn_cast<train::MicroBatchesOp>(op);
      if (!loop) continue;
      visit(*loop.getBody());
      for (auto [result, last] :
           llvm::zip(loop.getResults(), loop.getBody()->getTerminator()->getOperands())) {
        moments_[result] = of(last);
      }
    }
  }

  const LinkProfile& profile_;
  DenseMap<Value, Moment> moments_;
  Moment now_;
};

/// Allreduces that may share a bucket. One that is a bucket's already stays as it is, and so does
/// one with other stages, which would each cut their buckets differently.
SmallVector<SmallVector<AllreduceOp>> groupAllreduces(Block& block) {
  using Key = std::tuple<Attribute, Type, Attribute, int>;
  llvm::MapVector<Key, SmallVector<AllreduceOp>> groups;
  DenseMap<Operation*, int> chains = chainLengths(block, llvm::IsaPred<AllreduceOp>);
  for (Operation& op : llvm::reverse(block)) {
    auto allreduce = dyn_cast<AllreduceOp>(op);
    if (!allreduce || allreduce.getInput().getDefiningOp<train::CoalesceTensorOp>() ||
        meetsOtherStages(allreduce)) {
      continue;
    }
    groups[{allreduce.getAxisAttr(), getElementTypeOrSelf(allreduce.getType()),
            allreduce.getReductionAttr(), chains.at(allreduce)}]
        .push_back(allreduce);
  }
  SmallVector<SmallVector<AllreduceOp>> inOrder;
  for (auto& [key, group] : llvm::reverse(groups)) {
    inOrder.emplace_back(group.rbegin(), group.rend());
  }
  return inOrder;
}

struct FuseAllreducePass : impl::FuseAllreducePassBase<FuseAllreducePass> {
  using Base::Base;

  void runOnOperation() override {
    llvm::Expected<LinkProfile> profile = LinkProfile::load(link);
    if (!profile) {
      emitError(getOperation().getLoc()) << toString(profile.takeError());
      return signalPassFailure();
    }
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) fuseStep(step, *profile);
  }

  BucketSizes cut(ArrayRef<AllreduceOp> group, const Readiness& readiness,
                  const LinkProfile& profile) {
    SmallVector<PendingGradient> gradients;
    for (AllreduceOp op : group) {
      gradients.push_back({byteCount(op), readiness.of(op.getInput()).seconds});
    }
    if (maxBytes > 0 || maxCount > 0) return cutByLimits(gradients, maxBytes, maxCount);
    AllreduceOp any = group.front();
    int64_t ranks = std::max<int64_t>(*train::axisSize(any, any.getAxis()), 2);
    return cutForEarliestEnd(gradients,
                             [&](int64_t bytes) { return profile.allreduceSeconds(bytes, ranks); });
  }

  void fuseStep(train::StepOp step, const LinkProfile& profile) {
    Block& block = *step.getBody();
    Readiness readiness(block, profile);
    SmallVector<SmallVector<AllreduceOp>> buckets;
    for (SmallVector<AllreduceOp>& group : groupAllreduces(block)) {
      llvm::stable_sort(group, [&](AllreduceOp a, AllreduceOp b) {
        return readiness.of(a.getInput()).order < readiness.of(b.getInput()).order;
      });
      ArrayRef<AllreduceOp> rest = group;
      for (size_t size : cut(group, readiness, profile)) {
        buckets.emplace_back(rest.take_front(size));
        rest = rest.drop_front(size);
      }
    }
    Operation* front = &*llvm::find_if_not(block, llvm::IsaPred<AllreduceOp>);
    for (ArrayRef<AllreduceOp> members : buckets) fuseAllreduces(members, front);
    restoreDominance(block);
  }
};

}  // namespace
}  // namespace stepc
