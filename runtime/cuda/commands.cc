#include "runtime/cuda/commands.h"

#include <cstddef>
#include <string>

#include "runtime/artifact/actions.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"

namespace stepc::cuda {
namespace {

absl::Status located(const absl::Status& status, const artifact::ArtifactT& artifact,
                     int location) {
  if (status.ok()) return status;
  return {status.code(),
          absl::StrCat(artifact::locationPrefix(artifact, location), status.message())};
}

}  // namespace

Commands::Commands(CudaContext& context, const StepRequest& request, StepMemory& memory,
                   Collectives& collectives, const FaultLog& faults)
    : context_(context),
      artifact_(request.artifact),
      stage_(request.stage),
      rank_(request.rank()),
      memory_(memory),
      collectives_(collectives),
      faults_(faults),
      module_(context.gpu()) {}

absl::Status Commands::setUp(Builtins& builtins) {
  STEPC_RETURN_IF_ERROR(loadKernels());
  return planProducts(builtins);
}

absl::Status Commands::loadKernels() {
  if (artifact_.kernels.empty()) return absl::OkStatus();
  STEPC_RETURN_IF_ERROR(module_.load(std::string(artifact_.code.begin(), artifact_.code.end())));
  for (const auto& kernel : artifact_.kernels) {
    STEPC_ASSIGN_OR_RETURN(kernels_.emplace_back(), module_.find(kernel->symbol));
  }
  return absl::OkStatus();
}

absl::Status Commands::planProducts(Builtins& builtins) {
  for (const auto& [matmul, task, location] : stage_.scheduled<artifact::MatmulT>()) {
    STEPC_ASSIGN_OR_RETURN(blas_, context_.blas());
    auto [entry, isNew] = products_.try_emplace(&matmul, matmul, context_.gpu(), *blas_);
    if (!isNew) continue;
    STEPC_RETURN_IF_ERROR(located(entry->second.plan(builtins), artifact_, location));
    memory_.needWorkspace(entry->second.workspaceBytes());
  }
  return absl::OkStatus();
}

absl::Status Commands::issue(CUstream stream, Stopwatch* stopwatch) {
  Cursor at{.stream = stream, .task = {}};
  collectives_.beginStep();
  for (const artifact::Task& task : stage_.tasks()) {
    at.task = task;
    for (const auto& command : artifact_.programs[task.program()]->commands) {
      STEPC_RETURN_IF_ERROR(
          artifact::visit(command->action, [&]<typename Kind>(const Kind& action) {
            // A collective names its own position.
            return located(issue(action, at), artifact_,
                           artifact::Communicating<Kind> ? -1 : command->location);
          }));
      if (stopwatch) STEPC_RETURN_IF_ERROR(stopwatch->mark(stream, *command, task));
    }
  }
  return absl::OkStatus();
}

absl::Status Commands::issue(const artifact::LaunchT& launch, Cursor& at) {
  const artifact::KernelT& kernel = *artifact_.kernels[launch.kernel];
  parameters_.clear();
  if (kernel.operands_in_table) {
    parameters_.push_back(memory_.table(at.tables++));
  } else {
    for (const artifact::Address& operand : launch.operands) {
      parameters_.push_back(memory_.resolve(operand, at.task));
    }
  }
  return withContext(
      kernels_[launch.kernel].launch(at.stream, kernel.items, kernel.threads, parameters_),
      "kernel '", kernel.symbol, "'");
}

absl::Status Commands::issue(const artifact::MatmulT& matmul, Cursor& at) {
  return products_.at(&matmul).issue(memory_, at.task, at.stream);
}

absl::Status Commands::issue(const artifact::AttentionT&, Cursor&) {
  return absl::InternalError("no valid artifact for a GPU has an attention command");
}

absl::Status Commands::issue(const artifact::CopyT& copy, Cursor& at) {
  if (copy.bytes == 0) return absl::OkStatus();
  STEPC_TRY_CALL(context_.driver(), cuMemcpyDtoDAsync, memory_.resolve(copy.destination, at.task),
                 memory_.resolve(copy.source, at.task), copy.bytes, at.stream);
  return absl::OkStatus();
}

absl::Status Commands::issue(const artifact::ZeroT& zero, Cursor& at) {
  if (zero.bytes == 0) return absl::OkStatus();
  STEPC_TRY_CALL(context_.driver(), cuMemsetD8Async, memory_.resolve(zero.destination, at.task), 0,
                 zero.bytes, at.stream);
  return absl::OkStatus();
}

absl::Status Commands::issue(const artifact::ShardT& shard, Cursor& at) {
  artifact::Coordinate own = artifact::coordinateOf(artifact_, rank_, shard.axis);
  artifact::Piece piece = artifact::pieceOf(shard.count, own.size, own.position);
  int64_t width = artifact::elementBytes(shard.type);
  CUdeviceptr to = memory_.resolve(shard.piece, at.task);
  if (piece.count > 0) {
    STEPC_TRY_CALL(context_.driver(), cuMemcpyDtoDAsync, to,
                   memory_.resolve(shard.whole, at.task) + piece.begin * width, piece.count * width,
                   at.stream);
  }
  if (piece.count == piece.size) return absl::OkStatus();
  STEPC_TRY_CALL(context_.driver(), cuMemsetD8Async, to + piece.count * width, 0,
                 (piece.size - piece.count) * width, at.stream);
  return absl::OkStatus();
}

absl::Status Commands::communicate(const Cursor& at) {
  auto resolve = [&](const artifact::Address& address) {
    return static_cast<std::byte*>(devicePointer(memory_.resolve(address, at.task)));
  };
  return collectives_.startNext(resolve, at.stream);
}

absl::Status Commands::issue(const artifact::WaitT& wait, Cursor& at) {
  return collectives_.wait(artifact::completionIn(at.task, wait), at.stream);
}

absl::Status Commands::issue(const artifact::ReportFaultT& report, Cursor& at) {
  return faults_.issue(at.faultReports++, memory_.resolve(report.code, at.task), at.stream);
}

}  // namespace stepc::cuda
