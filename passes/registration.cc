#include "passes/registration.h"

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "passes/execution/passes.h"
#include "passes/fp8/passes.h"
#include "passes/fusion/passes.h"
#include "passes/gradient/passes.h"
#include "passes/layout/passes.h"
#include "passes/memory/passes.h"
#include "passes/parallel/passes.h"
#include "passes/pipeline.h"
#include "passes/pipeline_options.h"
#include "passes/precision/passes.h"
#include "passes/recognition/passes.h"
#include "passes/safety/passes.h"
#include "passes/sharding/passes.h"
#include "passes/simplification/passes.h"
#include "passes/stages/passes.h"
#include "passes/verification/passes.h"

namespace stepc {

using namespace mlir;

namespace {

/// `text` is a list such as "ranks=2 disable=fuse-kernels".
LogicalResult addPipeline(OpPassManager& manager, StringRef text,
                          function_ref<LogicalResult(const Twine&)> fail) {
  PipelineOptions options;
  SmallVector<StringRef> settings;
  text.split(settings, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  for (StringRef setting : settings) {
    auto [name, value] = setting.split('=');
    if (llvm::Error error = setOption(options, name, value))
      return fail(toString(std::move(error)));
  }
  llvm::Expected<std::vector<PipelineStage>> stages = buildPipeline(options);
  if (!stages) return fail(toString(stages.takeError()));
  for (PipelineStage& stage : *stages) manager.addPass(std::move(stage.pass));
  return success();
}

}  // namespace

void registerDialects(DialectRegistry& registry) {
  registry.insert<exec::ExecDialect, train::TrainDialect>();
}

void registerPasses() {
  registerExecutionPasses();
  registerFp8Passes();
  registerFusionPasses();
  registerGradientPasses();
  registerLayoutPasses();
  registerMemoryPasses();
  registerParallelPasses();
  registerPrecisionPasses();
  registerRecognitionPasses();
  registerSafetyPasses();
  registerShardingPasses();
  registerSimplificationPasses();
  registerStagesPasses();
  registerVerificationPasses();
  registerPassPipeline("stepc-pipeline",
                       "Every pass of `stepc compile`, with its options as name=value", addPipeline,
                       [](auto) {});
}

}  // namespace stepc
