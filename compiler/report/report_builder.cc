#include "compiler/report/report_builder.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/report/prediction.h"
#include "compiler/report/stage_report.h"
#include "dialects/train/step_ops.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/fp8/amax_update.h"
#include "passes/fp8/update_launches.h"
#include "passes/support/loss_marks.h"
#include "runtime/artifact/tensors.h"

namespace stepc {

using namespace mlir;
namespace json = llvm::json;

namespace {

int64_t microBatchCount(exec::ProgramOp program) {
  int64_t count = 1;
  for (auto loop : program.getOps<exec::MicroBatchesOp>()) count = std::max(count, loop.getCount());
  return count;
}

json::Object describeSchedule(size_t stageCount, int64_t microBatches, StringRef name) {
  auto others = static_cast<double>(stageCount - 1);
  return json::Object{{"name", stageCount > 1 ? name.str() : "none"},
                      {"micro_batches", microBatches},
                      {"ideal_idle_share", others / (static_cast<double>(microBatches) + others)}};
}

}  // namespace

ReportBuilder::ReportBuilder(ModuleOp module)
    : module_(module), casts_(countActivationCasts(module)) {}

void ReportBuilder::notePass(StringRef name) {
  // Afterwards the forward pass cannot be told from the backward pass.
  isDifferentiated_ |= name == "autodiff";
  if (!isDifferentiated_) casts_ = countActivationCasts(module_);
  int64_t ops = 0;
  module_.walk([&](Operation*) { ++ops; });
  passes_.push_back(json::Object{{"name", name.str()}, {"ops", ops}});
  // The last pass that always runs before the updates may be fused.
  if (name != "guard-state") return;
  for (auto step : module_.getOps<train::StepOp>()) {
    scalingStates_.insert_range(findScalingStates(step));
  }
}

std::string ReportBuilder::finish(ArrayRef<exec::ProgramOp> stages,
                                  const artifact::ArtifactT& artifact, const LinkProfile& link,
                                  StringRef schedule, int64_t microBatches) {
  std::vector<json::Object> described;
  for (exec::ProgramOp program : stages) {
    described.push_back(describeStage(program, artifact, link));
    described.back()["amax_update_launches"] = countUpdateLaunches(program, scalingStates_);
    microBatches = std::max(microBatches, microBatchCount(program));
  }
  auto largest = llvm::max_element(described, [](const json::Object& a, const json::Object& b) {
    return a.getInteger("peak_bytes") < b.getInteger("peak_bytes");
  });
  Timeline timeline = Timeline::of(stages[largest - described.begin()]);
  json::Object report{
      {"target", artifact.target->name},
      {"ranks", artifact::worldSize(artifact)},
      {"kernels", artifact.kernels.size()},
      {"casts", casts_.perStep + casts_.perMicroBatch * microBatches},
      {"loss_is_averaged", module_->hasAttr(kLossIsAveraged)},
      {"passes", std::move(passes_)},
      {"remarks", std::move(remarks_)},
      {"schedule", describeSchedule(stages.size(), microBatches, schedule)},
      {"timeline", toJson(timeline)},
      {"prediction",
       describePrediction(timeline, link, *train::axisSize(module_, train::kDataAxis))},
  };
  for (const auto& [key, value] : *largest) report[key] = value;
  json::Array all;
  for (json::Object& stage : described) all.push_back(std::move(stage));
  report["stages"] = std::move(all);
  return llvm::formatv("{0}", json::Value(std::move(report)));
}

}  // namespace stepc
