#include <limits>

#include "dialects/train/collective_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/fp8_ops.h"
#include "dialects/train/stage_ops.h"
#include "dialects/train/training_ops.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/IR/Matchers.h"
#include "passes/parallel/shares.h"
#include "passes/precision/passes.h"
#include "passes/support/ordering.h"
#include "passes/support/states.h"

namespace stepc {

#define GEN_PASS_DEF_SCALELOSSPASS
#include "passes/precision/passes.h.inc"

using namespace mlir;
using namespace train;

namespace {

/// A gradient as its users take it.
struct FinishedGradient {
  Value value;
  /// Whether it is the same for all shares of the batch.
  bool isShared = false;
};

/// Follows a gradient through its averaging, which it had better go through while still scaled.
FinishedGradient follow(Value value) {
  FinishedGradient gradient{value};
  while (gradient.value.hasOneUse()) {
    Operation* user = *gradient.value.user_begin();
    bool isSum =
        isDataAllreduce(user) && llvm::cast<AllreduceOp>(user).getReduction() == Reduction::Sum;
    bool isFactor = isa<MulOp>(user) && matchPattern(user->getOperand(1), m_Constant());
    if (!isSum && !isFactor) break;
    gradient = {user->getResult(0), gradient.isShared || isSum};
  }
  return gradient;
}

class LossScaler {
 public:
  LossScaler(StepOp step, StateDeclarer& states, const ScaleLossPassOptions& options)
      : step_(step),
        states_(states),
        options_(options),
        builder_(ImplicitLocOpBuilder::atBlockBegin(step.getLoc(), step.getBody())) {}

  void run(ArrayRef<GradOp> grads) {
    scale_ = declare("amp.loss_scale",
                     builder_.getF32FloatAttr(static_cast<float>(options_.initialScale)));
    Value inverse = 1.0 / Expr(builder_, scale_);
    for (GradOp grad : grads) {
      builder_.setInsertionPoint(grad);
      Expr loss = widen(Expr(builder_, grad.getLoss()));
      grad.getLossMutable().set(loss * castLike(Expr(builder_, scale_), loss));
      for (auto [variable, gradient] : llvm::zip(grad.getVariables(), grad.getGradients())) {
        if (!variable.getDefiningOp<AmaxProbeOp>()) unscale(gradient, inverse);
      }
    }
    // Restoring dominance sinks the check to just after the last gradient. The updates then follow
    // it, so each can fuse with its guard.
    builder_.setInsertionPointAfterValue(inverse);
    updateScale(buildOverflow());
    restoreDominance(*step_.getBody());
  }

 private:
  ReadOp declare(StringRef name, TypedAttr initial) {
    auto type = RankedTensorType::get({}, initial.getType());
    ReadOp read = states_.declareAndRead(builder_, StateKind::Optimizer, name,
                                         DenseElementsAttr::get(type, Attribute(initial)));
    // The caller of any stage may ask for the scale, and whether the step was skipped.
    if (int64_t stages = stageCount(step_); stages > 1 && succeeded(states_.status())) {
      states_.lookup(name)->setAttr(
          kHeldByMark, builder_.getDenseI64ArrayAttr(llvm::to_vector(llvm::seq(stages))));
    }
    return read;
  }

  void unscale(Value scaled, Value inverse) {
    if (scaled.use_empty()) return;
    FinishedGradient gradient = follow(scaled);
    Value unscaled = interpose(gradient.value, [&](Expr value) {
      Expr wide = widen(value);
      return castLike(wide * castLike(Expr(value.builder(), inverse), wide), value);
    });
    (gradient.isShared ? shared_ : local_).push_back(unscaled);
  }

  /// By the norm, whose sums are then the ones that clipping needs too.
  Expr hasOverflowed(ArrayRef<Value> gradients) {
    Type element = builder_.getF32Type();
    if (gradients.empty()) return full(builder_, {}, builder_.getI1Type(), 0);
    if (llvm::any_of(gradients, [](Value value) { return getElementTypeOrSelf(value).isF64(); })) {
      element = builder_.getF64Type();
    }
    return apply<NotOp>(isFinite(make<GlobalNormOp>(builder_, {}, element, gradients)));
  }

  /// The same on every rank. A sum carries one rank's infinity or NaN to all, so gradients that
  /// have been reduced need no further collective.
  Expr buildOverflow() {
    Expr local = hasOverflowed(local_);
    bool isSplit =
        llvm::any_of(*step_.getBody(), [](Operation& op) { return isDataAllreduce(&op); });
    if (isSplit && !local_.empty()) local = allreduce(Reduction::Max, local);
    return maxAlongOtherAxes(hasOverflowed(shared_) | local);
  }

  void updateScale(Expr isBad) {
    ReadOp goodSteps = declare("amp.good_steps", builder_.getI64IntegerAttr(0));
    ReadOp skipped = declare("amp.skipped", builder_.getBoolAttr(false));
    Expr scale(builder_, scale_);
    Expr streak = Expr(builder_, goodSteps) + 1.0;
    Expr isDue = compare(Comparison::Ge, streak, integer(builder_, options_.growthInterval));
    Expr doubled = scale * 2.0;
    Expr grown = select(isDue & isFinite(doubled), doubled, scale);
    // A scale that was loaded may be infinite or NaN, which halving would never cure.
    Expr one = scalarLike(scale, 1);
    Expr shrunk = select(isFinite(scale), max(scale * 0.5, one), one);
    builder_.create<CommitOp>(scale_.getState(), select(isBad, shrunk, grown));
    builder_.create<CommitOp>(goodSteps.getState(), select(isBad | isDue, 0.0, streak));
    builder_.create<CommitOp>(skipped.getState(), isBad);
    builder_.create<SkipIfOp>(
        isBad, builder_.getArrayAttr(
                   {scale_.getStateAttr(), goodSteps.getStateAttr(), skipped.getStateAttr()}));
    skipped.erase();
  }

  StepOp step_;
  StateDeclarer& states_;
  const ScaleLossPassOptions& options_;
  ImplicitLocOpBuilder builder_;
  ReadOp scale_;
  Values shared_;
  Values local_;
};

struct ScaleLossPass : impl::ScaleLossPassBase<ScaleLossPass> {
  using Base::Base;

  void runOnOperation() override {
    if (!(initialScale >= 1 && initialScale <= std::numeric_limits<float>::max()) ||
        growthInterval < 1) {
      getOperation().emitError("the first scale and the growth interval must be at least 1");
      return signalPassFailure();
    }
    StateDeclarer states(getOperation());
    ScaleLossPassOptions options{initialScale, growthInterval};
    for (StepOp step : getOperation().getOps<StepOp>()) {
      auto grads = llvm::to_vector(step.getOps<GradOp>());
      if (grads.empty() || !step.getOps<SkipIfOp>().empty()) continue;
      LossScaler(step, states, options).run(grads);
      if (failed(states.status())) return signalPassFailure();
    }
  }
};

}  // namespace
}  // namespace stepc
