#include "compiler/report/report_builder.h"

#include <algorithm>

#include "compiler/report/arena_usage.h"
#include "compiler/report/prediction.h"
#include "dialects/exec/access.h"
#include "dialects/train/step_ops.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/cost/work.h"
#include "passes/fp8/amax_update.h"
#include "passes/fp8/update_launches.h"
#include "runtime/artifact/tensors.h"

namespace stepc {

using namespace mlir;
namespace json = llvm::json;

namespace {

int64_t timesPerStep(Operation* op) {
  auto loop = op->getParentOfType<exec::MicroBatchesOp>();
  return loop ? loop.getCount() : 1;
}

int64_t microBatchCount(exec::ProgramOp program) {
  int64_t count = 1;
  for (auto loop : program.getOps<exec::MicroBatchesOp>()) count = std::max(count, loop.getCount());
  return count;
}

int64_t bytesMoved(exec::ProgramOp program) {
  SymbolTableCollection symbols;
  Work work;
  for (Operation& command : *program.getBody()) work += estimateCommandWork(&command, symbols);
  return static_cast<int64_t>(work.bytes);
}

json::Object describeArena(exec::ProgramOp program) {
  ArenaUsage usage = measureArena(program);
  return json::Object{{"activations", usage.activations},
                      {"gradients", usage.gradients},
                      {"weight_copies", usage.weightCopies}};
}

void addMemory(const artifact::ArtifactT& artifact, json::Object& report) {
  int64_t peak = 0;
  json::Object memory;
  auto add = [&](StringRef kind, int64_t bytes) {
    peak += bytes;
    memory[kind.str()] = memory.getInteger(kind).value_or(0) + bytes;
  };
  add("arena", artifact.arena_bytes);
  add("constants", std::ssize(artifact.constants));
  for (const auto& state : artifact.states) {
    add(StringRef(artifact::EnumNameStateKind(state->kind)).lower(),
        artifact::byteSize(*state->tensor));
  }
  for (const auto& input : artifact.inputs) add("inputs", artifact::byteSize(*input));
  for (const auto& result : artifact.results) add("results", artifact::byteSize(*result));
  report["peak_bytes"] = peak;
  report["memory"] = std::move(memory);
}

void addLaunches(const artifact::ArtifactT& artifact, json::Object& report) {
  using enum artifact::Action;
  int64_t launches = 0;
  int64_t matmuls = 0;
  std::vector<int64_t> runs(artifact.programs.size());
  for (const artifact::Task& task : artifact.schedule) ++runs[task.program()];
  for (auto [program, count] : llvm::zip(artifact.programs, runs)) {
    for (const auto& command : program->commands) {
      if (llvm::is_contained({Launch, Matmul, Attention, Copy, Zero}, command->action.type))
        launches += count;
      if (command->action.type == Matmul) matmuls += count;
    }
  }
  report["launches"] = launches;
  report["matmuls"] = matmuls;
  report["kernels"] = artifact.kernels.size();
}

/// A fill with a constant makes values rather than moves them, so it does not count.
void addCopies(exec::ProgramOp program, json::Object& report) {
  DenseSet<Value> reduced;
  program.walk([&](exec::AllreduceOp op) { reduced.insert(exec::placeOf(op.getView()).buffer); });
  int64_t copied = 0;
  int64_t intoBuckets = 0;
  auto add = [&](Operation* op, Value source, Value buffer) {
    exec::Place from = exec::placeOf(source);
    if (from.buffer.getDefiningOp<exec::ConstantOp>() && elementCount(from.buffer) == 1) return;
    int64_t bytes = byteCount(source) * timesPerStep(op);
    copied += bytes;
    if (reduced.contains(buffer)) intoBuckets += bytes;
  };
  program.walk(
      [&](exec::CopyOp op) { add(op, op.getSource(), exec::placeOf(op.getDestination()).buffer); });
  program.walk([&](exec::CoalesceTensorOp op) {
    for (Value input : op.getInputs()) add(op, input, op);
  });
  report["copy_bytes"] = copied;
  report["bucket_copy_bytes"] = intoBuckets;
}

void addCollectives(exec::ProgramOp program, json::Object& report) {
  json::Array buckets;
  for (exec::AllreduceOp op : program.getOps<exec::AllreduceOp>()) {
    auto bucket = exec::placeOf(op.getView()).buffer.getDefiningOp<exec::CoalesceTensorOp>();
    buckets.push_back(json::Object{
        {"axis", op.getAxis().str()},
        {"reduction", stringifyReduction(op.getReduction())},
        {"type", llvm::formatv("{0}", op.getView().getType().getElementType())},
        {"bytes", byteCount(op.getView())},
        {"tensors", bucket ? bucket.getOffsets().size() : 1},
    });
  }
  report["collectives"] = buckets.size();
  report["buckets"] = std::move(buckets);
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
  for (auto step : module_.getOps<train::StepOp>()) scalingStates_ = findScalingStates(step);
}

std::string ReportBuilder::finish(exec::ProgramOp program, const artifact::ArtifactT& artifact,
                                  const LinkProfile& link) {
  Timeline timeline = Timeline::of(program);
  int64_t ranks = *train::axisSize(program, train::kDataAxis);
  json::Object report{
      {"target", artifact.target->name},
      {"ranks", artifact::worldSize(artifact)},
      {"casts", casts_.perStep + casts_.perMicroBatch * microBatchCount(program)},
      {"bytes_moved", bytesMoved(program)},
      {"arena_peaks", describeArena(program)},
      {"amax_update_launches", countUpdateLaunches(program, scalingStates_)},
      {"passes", std::move(passes_)},
      {"remarks", std::move(remarks_)},
      {"timeline", toJson(timeline)},
      {"prediction", describePrediction(timeline, link, ranks)},
  };
  addMemory(artifact, report);
  addLaunches(artifact, report);
  addCopies(program, report);
  addCollectives(program, report);
  return llvm::formatv("{0}", json::Value(std::move(report)));
}

}  // namespace stepc
