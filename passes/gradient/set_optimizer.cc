#include "dialects/train/step_ops.h"
#include "dialects/train/training_ops.h"
#include "mlir/IR/Verifier.h"
#include "passes/gradient/passes.h"

namespace stepc {

#define GEN_PASS_DEF_SETOPTIMIZERPASS
#include "passes/gradient/passes.h.inc"

using namespace mlir;
using namespace train;

namespace {

struct SetOptimizerPass : impl::SetOptimizerPassBase<SetOptimizerPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<MinimizeOp> ops;
    getOperation().walk([&](MinimizeOp op) { ops.push_back(op); });
    if (ops.empty()) {
      getOperation().emitError(
          "cannot set the optimizer: the program has no train.minimize, so its update is its own");
      return signalPassFailure();
    }
    for (MinimizeOp op : ops) {
      if (failed(choose(op)) || failed(adjust(op)) || failed(verify(op)))
        return signalPassFailure();
    }
  }

  LogicalResult choose(MinimizeOp op) {
    std::optional<Optimizer> chosen =
        optimizer.empty() ? op.getOptimizer() : symbolizeOptimizer(optimizer);
    if (!chosen) return op.emitError("expected adamw or sgd, not '") << optimizer << "'";
    if (*chosen != op.getOptimizer()) op.setSettingsAttr(DictionaryAttr::get(&getContext()));
    op.setOptimizer(*chosen);
    return success();
  }

  LogicalResult adjust(MinimizeOp op) {
    NamedAttrList all(op.getSettings());
    for (StringRef setting : settings) {
      auto [name, text] = setting.split('=');
      double number = 0;
      if (name.empty() || text.getAsDouble(number))
        return op.emitError("expected a setting such as lr=0.01, not '") << setting << "'";
      all.set(name, Builder(op).getF64FloatAttr(number));
    }
    op.setSettingsAttr(all.getDictionary(&getContext()));
    return success();
  }
};

}  // namespace
}  // namespace stepc
