// A pass that is built outside stepc, and that stepc-opt loads:
//
//   stepc-opt in.mlir --load-pass-plugin=build/libexample_plugin.so \
//       --pass-pipeline='builtin.module(multiply-by-inverse)'

#include <utility>

#include "mlir/IR/Matchers.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "stepc/dialects/train/elementwise_ops.h"

namespace {

using namespace mlir;
namespace train = stepc::train;

/// x / 4 becomes x * 0.25, but x / 3 stays, as no float is a third.
LogicalResult multiplyByInverse(train::DivOp division, PatternRewriter& rewriter) {
  auto type = dyn_cast<ShapedType>(division.getType());
  APFloat divisor(0.0), inverse(0.0);
  if (!type || !matchPattern(division.getRhs(), m_ConstantFloat(&divisor)) ||
      !divisor.getExactInverse(&inverse)) {
    return failure();
  }
  auto elements = DenseElementsAttr::get(type, inverse);
  Value factor = rewriter.create<train::ConstantOp>(division.getLoc(), type, elements);
  rewriter.replaceOpWithNewOp<train::MulOp>(division, type, division.getLhs(), factor);
  return success();
}

struct MultiplyByInverse : PassWrapper<MultiplyByInverse, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MultiplyByInverse)

  StringRef getArgument() const override { return "multiply-by-inverse"; }
  StringRef getDescription() const override { return "Multiplies by exact inverses of divisors"; }

  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    patterns.add(multiplyByInverse);
    if (failed(applyPatternsGreedily(getOperation(), std::move(patterns)))) signalPassFailure();
  }
};

}  // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "example", "1", [] { PassRegistration<MultiplyByInverse>(); }};
}
