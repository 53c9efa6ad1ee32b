#include "passes/pipeline.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/execution/passes.h"
#include "passes/fp8/passes.h"
#include "passes/fusion/passes.h"
#include "passes/gradient/passes.h"
#include "passes/layout/passes.h"
#include "passes/memory/passes.h"
#include "passes/parallel/passes.h"
#include "passes/precision/passes.h"
#include "passes/recognition/passes.h"
#include "passes/safety/passes.h"
#include "passes/sharding/passes.h"
#include "passes/simplification/passes.h"
#include "passes/stages/passes.h"
#include "passes/verification/passes.h"

namespace stepc {
namespace {

AmpInsertCastsPassOptions castOptions(const AmpOptions& amp) {
  return {amp.type, amp.level, amp.promote, llvm::to_vector_of<std::string>(amp.white),
          llvm::to_vector_of<std::string>(amp.black)};
}

std::vector<PipelineStage> allStages(const PipelineOptions& options) {
  using enum PipelineStage::Purpose;
  std::vector<PipelineStage> stages;
  auto add = [&](PipelineStage::Purpose purpose, std::unique_ptr<mlir::Pass> pass) {
    stages.push_back({purpose, std::move(pass)});
  };
  // Commands that arrive written must be safe as they are, before any pass reorders them.
  add(Lowers, createVerifySchedulePass());
  bool isStaged = options.stages > 1;
  if (options.ranks != 0 || isStaged)
    add(Completes, createSetRanksPass({options.ranks, options.stages}));
  if (!options.optimizer.empty() || !options.optimizerSettings.empty()) {
    add(Completes,
        createSetOptimizerPass({options.optimizer, llvm::to_vector(options.optimizerSettings)}));
  }
  add(Completes, createExpandMinimizePass());
  // First, so that every later pass sees the named ops.
  add(Optimises, createRecognizeLayersPass());
  add(Optimises, createSimplifyPass());

  // These read the forward program: the user's own indices, the form of the loss, and which values
  // are gradients.
  add(Completes, createCheckIndicesPass());
  if (options.combine == Combine::WholeBatch)
    add(Completes, createWeighLossPass({options.accumulate}));
  // After the loss is weighed, whose factors then stay in f32, and before autodiff, so that an f32
  // op has an f32 gradient.
  if (!options.amp.type.empty()) add(Rounds, createAmpInsertCastsPass(castOptions(options.amp)));
  // On the types that mixed precision has chosen.
  if (!options.fp8.scaling.empty()) {
    const auto& [scaling, history, algorithm, margin, powerOfTwo] = options.fp8;
    add(Completes, createFp8InsertScalingPass({scaling, history, algorithm, margin, powerOfTwo,
                                               options.amp.type, options.accumulate}));
  }
  // Before the shares meet, so that a tied weight's gradients are added once, after the loop.
  if (isStaged) add(Lowers, createAssignStagesPass({options.accumulate, options.link}));
  add(Completes, createInsertAllreducePass({options.accumulate}));
  // Then gradients are summed, and travel, while they are scaled.
  if (options.amp.type == "f16")
    add(Completes, createScaleLossPass({options.amp.initialScale, options.amp.growthInterval}));
  add(Lowers, createAutodiffPass());
  add(Completes, createAccumulatePass({options.accumulate}));
  if (!options.amp.type.empty() && options.amp.lowGradients)
    add(Rounds, createNarrowAllreducePass({options.amp.type}));
  // After the loop is made, so that a fault in any micro-batch undoes them all.
  add(Completes, createGuardStatePass());
  // The passes above see one whole step, and those below each stage's own.
  if (isStaged) add(Lowers, createPartitionPipelinePass());

  // After the guards are there to be fused with them, and before their allreduces are in buckets.
  add(Optimises, createFuseAmaxUpdatesPass());
  // Before fusion, which then keeps the producers of different buckets apart.
  add(Optimises, createFuseAllreducePass({options.bucketBytes, options.bucketCount, options.link}));
  // On the buckets, and before decomposition, while an update or a norm is one op.
  if (options.shardOptimizer) add(Lowers, createShardOptimizerPass());
  // On a CPU a generated kernel applies an activation as fast as a product could.
  if (options.sm != 0) add(Optimises, createFuseEpiloguesPass());
  if (options.sm == 0) add(Optimises, createBlockAttentionPass());
  add(Lowers, createDecomposePass());
  add(Optimises, createKeepChannelsLastPass());
  add(Optimises, createSplitConcatsPass());
  add(Optimises, createCompactScattersPass());
  // After decomposition, which would share the copies with their originals again.
  add(Optimises, createRecomputeValuesPass());
  add(Optimises, options.sm != 0 ? createSplitReductionsPass() : createBlockColumnSumsPass());
  add(Optimises, createFuseKernelsPass());

  add(Lowers, createConvertToExecPass());
  // First, so that a gradient that is built up in place moves into its slot as one buffer.
  add(Optimises, createElideCopiesPass());
  add(Optimises, createHoistCoalesceTensorPass());
  // After the passes that take a loop's body to run as it is written.
  add(Lowers, createSchedulePipelinePass({options.schedule}));
  // Before planning, while only true dependences constrain the order.
  add(Optimises, createOverlapCommunicationPass());
  // A GPU is only filled by a large launch, so there fewer updates are worth one of their own.
  add(Optimises,
      options.sm != 0 ? createOrderForMemoryPass({16 << 20}) : createOrderForMemoryPass());
  // After the last pass that the order of a buffer's uses would hold back.
  add(Optimises, createOverwriteInputsPass());
  // After the collectives are placed, since a group would hold back the first by the last.
  add(Optimises, createGroupLaunchesPass());
  add(Lowers, createPlanMemoryPass());
  add(Lowers, createVerifySchedulePass());
  return stages;
}

}  // namespace

llvm::Expected<std::vector<PipelineStage>> buildPipeline(const PipelineOptions& options) {
  if (options.amp.type.empty() && options.amp != AmpOptions())
    return llvm::createStringError("the amp-* options need amp, which is bf16 or f16");
  if (options.fp8.scaling.empty() && options.fp8 != Fp8Options())
    return llvm::createStringError("the fp8-* options need fp8, which is delayed or current");
  std::vector<PipelineStage> stages = allStages(options);
  std::vector<llvm::StringRef> optional;
  for (const PipelineStage& stage : stages) {
    if (stage.purpose == PipelineStage::Purpose::Optimises)
      optional.push_back(stage.pass->getArgument());
  }
  for (const std::string& name : options.disabled) {
    if (llvm::is_contained(optional, name)) continue;
    return llvm::createStringError(llvm::formatv(
        "cannot disable '{0}'; the optimising passes are {1}", name, llvm::join(optional, ", ")));
  }
  std::erase_if(stages, [&](const PipelineStage& stage) {
    return options.disabled.contains(stage.pass->getArgument().str());
  });
  return stages;
}

}  // namespace stepc
