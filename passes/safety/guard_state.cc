#include "dialects/train/collective_ops.h"
#include "dialects/train/expr.h"
#include "dialects/train/step_ops.h"
#include "passes/safety/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_GUARDSTATEPASS
#include "passes/safety/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

/// `insert-allreduce` shares a code along the data axis. The other ranks must stop too.
void shareAlongOtherAxes(ImplicitLocOpBuilder& builder, train::ReportFaultOp report) {
  for (train::MeshAxis axis : train::meshOf(report)) {
    if (axis.size == 1 || axis.name == train::kDataAxis) continue;
    Value code = report.getCode();
    report.getCodeMutable().set(
        builder.create<train::AllreduceOp>(code.getType(), train::Reduction::Max, code, axis.name));
  }
}

void guardState(train::StepOp step) {
  ImplicitLocOpBuilder builder(step.getLoc(), step.getContext());
  Expr hasFault;
  for (train::ReportFaultOp report : step.getOps<train::ReportFaultOp>()) {
    builder.setLoc(report.getLoc());
    builder.setInsertionPoint(report);
    shareAlongOtherAxes(builder, report);
    Expr isSet =
        compare(train::Comparison::Ne, Expr(builder, report.getCode()), train::integer(builder, 0));
    hasFault = hasFault ? hasFault | isSet : isSet;
  }
  if (!hasFault) return;
  for (train::CommitOp commit : step.getOps<train::CommitOp>()) {
    // Next to the new value's producer is where the two can fuse.
    Value updated = commit.getValue();
    builder.setLoc(updated.getLoc());
    builder.setInsertionPointAfterValue(updated);
    Value old = builder.create<train::ReadOp>(updated.getType(), commit.getStateAttr());
    commit.getValueMutable().set(select(hasFault, Expr(builder, old), Expr(builder, updated)));
  }
  restoreDominance(*step.getBody());
}

struct GuardStatePass : impl::GuardStatePassBase<GuardStatePass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) guardState(step);
  }
};

}  // namespace
}  // namespace stepc
