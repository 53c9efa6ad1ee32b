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

void addCasts(const CastCounts& casts, int64_t microBatches, json::Object& report) {
  int64_t total = 0;
  json::Array byType;
  for (const auto& [types, count] : casts) {
    int64_t times = count.perStep + count.perMicroBatch * microBatches;
    total += times;
    byType.push_back(json::Object{{"from", llvm::formatv("{0}", types.first)},
                                  {"to", llvm::formatv("{0}", types.second)},
                                  {"count", times}});
  }
  report["casts"] = total;
  report["casts_by_type"] = std::move(byType);
}

json::Object describeArenaCurve(ArrayRef<Operation*> commands, ArrayRef<ArenaUsage> stages) {
  json::Array activations;
  json::Array gradients;
  json::Array weightCopies;
  for (Operation* command : commands) {
    int64_t stage = command->getParentOfType<exec::ProgramOp>().getStage().value_or(0);
    ArenaBytes bytes = stages[stage].at(command);
    activations.push_back(bytes.activations);
    gradients.push_back(bytes.gradients);
    weightCopies.push_back(bytes.weightCopies);
  }
  return json::Object{{"activations", std::move(activations)},
                      {"gradients", std::move(gradients)},
                      {"weight_copies", std::move(weightCopies)}};
}

}  // namespace

ReportBuilder::ReportBuilder(ModuleOp module)
    : module_(module), census_(module), casts_(countActivationCasts(module)) {}

void ReportBuilder::notePass(StringRef name) {
  // Afterwards the forward pass cannot be told from the backward pass.
  isDifferentiated_ |= name == "autodiff";
  if (!isDifferentiated_) casts_ = countActivationCasts(module_);
  OpCensus before = std::exchange(census_, OpCensus(module_));
  json::Object pass = census_.changesSince(before);
  pass["name"] = name.str();
  passes_.push_back(std::move(pass));
  // The last pass that always runs before the updates may be fused.
  if (name != "guard-state") return;
  for (auto step : module_.getOps<train::StepOp>()) {
    scalingStates_.insert_range(findScalingStates(step));
  }
}

std::string ReportBuilder::finish(ArrayRef<exec::ProgramOp> stages, ArrayRef<Operation*> commands,
                                  const artifact::ArtifactT& artifact, const LinkProfile& link,
                                  StringRef schedule, int64_t microBatches) {
  std::vector<json::Object> described;
  std::vector<ArenaUsage> arenas;
  for (exec::ProgramOp program : stages) {
    described.push_back(describeStage(program, artifact, arenas.emplace_back(program), link));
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
      {"arena_curve", describeArenaCurve(commands, arenas)},
      {"loss_is_averaged", module_->hasAttr(kLossIsAveraged)},
      {"passes", std::move(passes_)},
      {"remarks", std::move(remarks_)},
      {"schedule", describeSchedule(stages.size(), microBatches, schedule)},
      {"timeline", toJson(timeline)},
      {"prediction",
       describePrediction(timeline, link, *train::axisSize(module_, train::kDataAxis))},
  };
  addCasts(casts_, microBatches, report);
  for (const auto& [key, value] : *largest) report[key] = value;
  json::Array all;
  for (json::Object& stage : described) all.push_back(std::move(stage));
  report["stages"] = std::move(all);
  return llvm::formatv("{0}", json::Value(std::move(report)));
}

}  // namespace stepc
