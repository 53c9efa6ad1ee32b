#include "dialects/train/collective_ops.h"
#include "dialects/train/fp8_ops.h"
#include "dialects/train/random_ops.h"
#include "passes/parallel/passes.h"
#include "passes/parallel/shares.h"
#include "passes/support/ordering.h"
#include "passes/support/rank_marks.h"

namespace stepc {

#define GEN_PASS_DEF_INSERTALLREDUCEPASS
#include "passes/parallel/passes.h.inc"

using namespace mlir;
using train::Expr;
using train::Reduction;

namespace {

Value largest(Expr local) { return allreduce(Reduction::Max, local); }

/// Goes through a step in order, tracking the values that differ between ranks.
class AllreduceInserter {
 public:
  AllreduceInserter(train::StepOp step, SymbolTable& symbols)
      : body_(*step.getBody()),
        symbols_(symbols),
        grad_(trainingGradient(step)),
        ranks_(dataRanks(step)) {}

  LogicalResult run() {
    varying_.insert_range(body_.getArguments());
    // A buffer that is given a rank's own value differs when the next step reads it.
    for (size_t known = 0;; known = varyingBuffers_.size()) {
      if (failed(sweep())) return failure();
      if (varyingBuffers_.size() == known) return success();
    }
  }

 private:
  LogicalResult sweep() {
    for (Operation* op : llvm::to_vector(llvm::make_pointer_range(body_))) {
      reduceOperands(op);
      if (auto commit = dyn_cast<train::CommitOp>(op); commit && failed(verify(commit))) {
        return failure();
      }
      if (!varies(op)) continue;
      if (auto commit = dyn_cast<train::CommitOp>(op)) varyingBuffers_.insert(commit.getState());
      varying_.insert_range(op->getResults());
      reduceResults(op);
    }
    return success();
  }

  bool varies(Operation* op) const {
    if (isDataAllreduce(op)) return false;
    if (auto gather = dyn_cast<train::AllGatherOp>(op);
        gather && gather.getAxis() == train::kDataAxis) {
      return false;
    }
    if (auto read = dyn_cast<train::ReadOp>(op)) return varyingBuffers_.contains(read.getState());
    if (auto index = dyn_cast<train::AxisIndexOp>(op)) return index.getAxis() == train::kDataAxis;
    return isa<train::RandomKeyOp>(op) ||
           llvm::any_of(valuesUsedBy(op), [&](Value value) { return varying_.contains(value); });
  }

  Value averaged(Expr local) const {
    if (local.elementType().isInteger(1)) return allreduce(Reduction::Max, local);
    return average(allreduce(Reduction::Sum, local), ranks_);
  }

  /// Earlier users keep the rank's own value: a bias's gradient may also be the next layer's.
  void averageFrom(Operation* user, Value value) {
    if (!varying_.contains(value)) return;
    interpose(
        value, [&](Expr local) { return averaged(local); },
        [&](OpOperand& use) {
          return !body_.findAncestorOpInBlock(*use.getOwner())->isBeforeInBlock(user);
        });
  }

  void reduceOperands(Operation* op) {
    if (auto user = dyn_cast<train::GradientUser>(op)) {
      for (OpOperand& gradient : user.getGradientOperands()) averageFrom(op, gradient.get());
    } else if (isa<train::ReturnOp>(op)) {
      for (OpOperand& result : op->getOpOperands()) {
        if (shapeOf(result.get()).empty()) averageFrom(op, result.get());
      }
    } else if (auto fault = dyn_cast<train::ReportFaultOp>(op);
               fault && varying_.contains(fault.getCode())) {
      interpose(fault.getCode(), largest, [&](OpOperand& use) { return use.getOwner() == op; });
    }
  }

  void reduceResults(Operation* op) {
    if (!grad_) return;
    auto build = [&](Expr local) { return averaged(local); };
    auto isNotReduced = [](OpOperand& use) { return !isDataAllreduce(use.getOwner()); };
    if (llvm::is_contained(op->getResults(), grad_.getLoss())) {
      interpose(grad_.getLoss(), build, [&](OpOperand& use) {
        return !isa<train::GradOp>(use.getOwner()) && isNotReduced(use);
      });
    }
    if (op != grad_) return;
    for (auto [variable, gradient] : llvm::zip(grad_.getVariables(), grad_.getGradients())) {
      if (variable.getDefiningOp<train::AmaxProbeOp>()) {
        interpose(gradient, largest, isNotReduced);
      } else if (!varying_.contains(variable)) {
        interpose(gradient, build, isNotReduced);
      }
    }
  }

  LogicalResult verify(train::CommitOp commit) const {
    auto state = symbols_.lookup<train::StateOp>(commit.getState());
    if (state.getKind() == train::StateKind::Buffer || state.getSharded() ||
        !varying_.contains(commit.getValue())) {
      return success();
    }
    InFlightDiagnostic error =
        commit.emitError() << commit.getStateAttr()
                           << " would differ between the shares of the batch: "
                           << "its gradient needs a train.allreduce, or to come from train.grad";
    error.attachNote(state.getLoc()) << "only a buffer may, and this is declared otherwise";
    return error;
  }

  Block& body_;
  SymbolTable& symbols_;
  train::GradOp grad_;
  int64_t ranks_;
  DenseSet<Value> varying_;
  DenseSet<StringRef> varyingBuffers_;
};

struct InsertAllreducePass : impl::InsertAllreducePassBase<InsertAllreducePass> {
  using Base::Base;

  void runOnOperation() override {
    bool isManual = llvm::any_of(getOperation().getOps<train::MeshOp>(),
                                 [](train::MeshOp mesh) { return mesh->hasAttr(kManualMesh); });
    if ((dataRanks(getOperation()) == 1 || isManual) && microBatches <= 1) return;
    SymbolTable symbols(getOperation());
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      if (failed(AllreduceInserter(step, symbols).run())) return signalPassFailure();
    }
  }
};

}  // namespace
}  // namespace stepc
