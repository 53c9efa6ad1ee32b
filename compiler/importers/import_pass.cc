#include "compiler/importers/import_pass.h"

#include "compiler/importers/stablehlo/import.h"
#include "compiler/importers/stablehlo/syntax.h"
#include "dialects/train/dialect.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"

namespace stepc {

using namespace mlir;

namespace {

/// Holds the later passes, since `--pass-pipeline` would replace a pass that was added before it.
struct ImportPass : PassWrapper<ImportPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportPass)

  explicit ImportPass(const OpPassManager& passes) : later(passes) {}

  StringRef getArgument() const override { return "import-stablehlo"; }

  void getDependentDialects(DialectRegistry& registry) const override {
    registry.insert<train::TrainDialect>();
    later.getDependentDialects(registry);
  }

  void runOnOperation() override {
    auto module = dyn_cast<ModuleOp>(getOperation());
    if (module && failed(stablehlo::importStablehlo(module))) return signalPassFailure();
    if (failed(runPipeline(later, getOperation()))) signalPassFailure();
  }

  OpPassManager later;
};

}  // namespace

void importBeforePasses(StringRef text, DialectRegistry& registry, MlirOptMainConfig& config) {
  if (!text.contains("func.func") && !text.contains("vhlo.")) return;
  stablehlo::registerSourceDialects(registry);
  config.setPassPipelineSetupFn([users = config](PassManager& manager) {
    if (failed(users.setupPassPipeline(manager))) return failure();
    auto pass = std::make_unique<ImportPass>(manager);
    manager.clear();
    manager.addPass(std::move(pass));
    return success();
  });
}

}  // namespace stepc
