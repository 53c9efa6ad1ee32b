#include "compiler/report/stage_report.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "dialects/exec/place.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/cost/work.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"

namespace stepc {

using namespace mlir;
namespace json = llvm::json;

namespace {

int64_t timesPerStep(Operation* op) {
  auto loop = op->getParentOfType<exec::MicroBatchesOp>();
  return loop ? loop.getCount() : 1;
}

void addWork(exec::ProgramOp program, const LinkProfile& link, json::Object& report) {
  SymbolTableCollection symbols;
  Work work;
  for (Operation& command : *program.getBody()) work += estimateCommandWork(&command, symbols);
  report["bytes_moved"] = static_cast<int64_t>(work.bytes);
  report["estimated_seconds"] = link.computeSeconds(work);
}

void addArena(exec::ProgramOp program, const ArenaBytes& usage, json::Object& report) {
  report["arena_peaks"] = json::Object{{"activations", usage.activations},
                                       {"gradients", usage.gradients},
                                       {"weight_copies", usage.weightCopies}};
  int64_t slots = 1;
  for (auto loop : program.getOps<exec::MicroBatchesOp>()) {
    slots = std::max(slots, loop.getSlotCount());
  }
  report["slots"] = slots;
}

void addMemory(const artifact::Stage& stage, json::Object& report) {
  const artifact::ArtifactT& artifact = stage.artifact();
  int64_t peak = 0;
  json::Object memory{{"parameter", 0}, {"optimizer", 0}, {"buffer", 0},
                      {"setting", 0},   {"inputs", 0},    {"results", 0}};
  auto add = [&](StringRef kind, int64_t bytes) {
    peak += bytes;
    int64_t total = memory.getInteger(kind).value_or(0) + bytes;
    memory[kind.str()] = total;
  };
  add("arena", stage.arenaBytes());
  add("constants", std::ssize(artifact.constants));
  for (const auto& state : artifact.states) {
    add(StringRef(artifact::EnumNameStateKind(state->kind)).lower(), stage.bytesOf(*state));
  }
  for (const auto& input : artifact.inputs) add("inputs", artifact::byteSize(*input));
  for (const auto& result : artifact.results) add("results", artifact::byteSize(*result));
  report["peak_bytes"] = peak;
  report["memory"] = std::move(memory);
}

void addLaunches(const artifact::Stage& stage, json::Object& report) {
  using enum artifact::Action;
  int64_t launches = 0;
  int64_t matmuls = 0;
  std::vector<int64_t> runs(stage.artifact().programs.size());
  for (const artifact::Task& task : stage.tasks()) ++runs[task.program()];
  for (auto [program, count] : llvm::zip(stage.artifact().programs, runs)) {
    for (const auto& command : program->commands) {
      artifact::Action kind = command->action.type;
      bool isLaunch = !llvm::is_contained(
          {AllGather, Allreduce, Receive, ReduceScatter, ReportFault, Send, Wait}, kind);
      if (isLaunch) launches += count;
      if (kind == Matmul) matmuls += count;
    }
  }
  report["launches"] = launches;
  report["matmuls"] = matmuls;
}

/// A fill with a constant makes values rather than moves them, so it does not count.
void addCopies(exec::ProgramOp program, json::Object& report) {
  DenseSet<Value> reduced;
  for (exec::Transfer op : program.getOps<exec::Transfer>()) {
    if (!isa<exec::AllreduceOp, exec::ReduceScatterOp>(op)) continue;
    for (Value view : op.getPayload()) reduced.insert(exec::bufferOf(view));
  }
  int64_t copied = 0;
  int64_t intoBuckets = 0;
  auto add = [&](Operation* op, Value source, Value buffer) {
    Value from = exec::bufferOf(source);
    if (from.getDefiningOp<exec::ConstantOp>() && elementCount(from) == 1) return;
    int64_t bytes = byteCount(source) * timesPerStep(op);
    copied += bytes;
    if (reduced.contains(buffer)) intoBuckets += bytes;
  };
  program.walk(
      [&](exec::CopyOp op) { add(op, op.getSource(), exec::bufferOf(op.getDestination())); });
  program.walk([&](exec::ShardOp op) { copied += byteCount(op.getPiece()) * timesPerStep(op); });
  program.walk([&](exec::CoalesceTensorOp op) {
    for (Value input : op.getInputs()) add(op, input, op);
  });
  report["copy_bytes"] = copied;
  report["bucket_copy_bytes"] = intoBuckets;
}

json::Object describeCollective(exec::Transfer op) {
  int64_t bytes = 0;
  size_t tensors = 0;
  for (Value view : op.getPayload()) {
    auto bucket = exec::bufferOf(view).getDefiningOp<exec::CoalesceTensorOp>();
    bytes += byteCount(view);
    tensors += bucket ? bucket.getOffsets().size() : 1;
  }
  json::Object collective{
      {"kind", op->getName().stripDialect().str()},
      {"axis", json::fixUTF8(op.getAxis())},
      {"type", llvm::formatv("{0}", getElementTypeOrSelf(op.getPayload().front()))},
      {"bytes", bytes},
      {"tensors", tensors},
  };
  if (auto reduction = op->getAttrOfType<train::ReductionAttr>("reduction")) {
    collective["reduction"] = stringifyReduction(reduction.getValue());
  }
  return collective;
}

void addTransfers(exec::ProgramOp program, json::Object& report) {
  json::Array buckets;
  int64_t messages = 0;
  int64_t sentBytes = 0;
  program.walk([&](exec::Transfer op) {
    if (!isa<exec::Message>(*op)) return buckets.push_back(describeCollective(op));
    messages += timesPerStep(op);
    if (isa<exec::SendOp>(op)) sentBytes += byteCount(op.getPayload().front()) * timesPerStep(op);
  });
  report["collectives"] = buckets.size();
  report["buckets"] = std::move(buckets);
  report["messages"] = messages;
  report["message_bytes"] = sentBytes;
}

}  // namespace

json::Object describeStage(exec::ProgramOp program, const artifact::ArtifactT& artifact,
                           const ArenaUsage& arena, const LinkProfile& link) {
  artifact::Stage stage(artifact, static_cast<int>(program.getStage().value_or(0)));
  json::Object report{{"stage", stage.index()}};
  addWork(program, link, report);
  addArena(program, arena.peaks(), report);
  addMemory(stage, report);
  addLaunches(stage, report);
  addCopies(program, report);
  addTransfers(program, report);
  return report;
}

}  // namespace stepc
