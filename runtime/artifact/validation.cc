#include "runtime/artifact/validation.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/attention.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/matmul.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/rehearsal.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/json/nesting.h"
#include "runtime/support/status.h"

namespace stepc::artifact {
namespace {

/// Holds any product of two of the file's numbers.
using Wide = __int128;

/// The compiler's own limits.
constexpr size_t kMaxDimensions = 16;
constexpr int64_t kMaxElements = int64_t{1} << 40;
constexpr int64_t kMaxRanks = 1 << 20;
constexpr int kMaxCompletions = 1 << 20;

/// CUDA's limits, which are the same on every architecture.
constexpr int64_t kMaxBlocks = INT32_MAX;
constexpr int kMaxThreadsPerBlock = 1024;

template <typename Enum>
absl::Status checkEnum(Enum value, std::string_view what) {
  if (value >= Enum::MIN && value <= Enum::MAX) return absl::OkStatus();
  return invalidArgument("unknown ", what, " ", static_cast<int>(value));
}

absl::Status checkIndex(int64_t index, size_t size, std::string_view what) {
  if (index >= 0 && static_cast<size_t>(index) < size) return absl::OkStatus();
  return invalidArgument("there is no ", what, " ", index);
}

absl::Status checkLocation(int location, const ArtifactT& artifact) {
  if (location == -1) return absl::OkStatus();
  return checkIndex(location, artifact.locations.size(), "location");
}

/// An extent of 0 counts as 1, so that the other extents of an empty tensor are bounded too.
bool isWithinLimits(const std::vector<int64_t>& shape) {
  Wide elements = 1;
  for (int64_t extent : shape) {
    elements *= std::max<int64_t>(extent, 1);
    if (extent < 0 || elements > kMaxElements) return false;
  }
  return shape.size() <= kMaxDimensions;
}

absl::Status checkTensor(const TensorT& tensor) {
  STEPC_RETURN_IF_ERROR(checkEnum(tensor.type, "element type"));
  if (isWithinLimits(tensor.shape)) return absl::OkStatus();
  return invalidArgument("'", tensor.name, "' has the impossible type ",
                         typeAndShape(tensor.type, tensor.shape));
}

absl::Status checkState(const StateT& state) {
  const TensorT& tensor = *state.tensor;
  STEPC_RETURN_IF_ERROR(checkTensor(tensor));
  STEPC_RETURN_IF_ERROR(checkEnum(state.kind, "kind of state"));
  if (state.initializer.type == Initializer::NONE) return absl::OkStatus();
  if (const ValuesInitializerT* values = state.initializer.AsValuesInitializer()) {
    auto bytes = static_cast<int64_t>(values->bytes.size());
    if (bytes == byteSize(tensor) || bytes == elementBytes(tensor.type)) return absl::OkStatus();
  }
  if (state.initializer.AsNormalInitializer() && isFloat(tensor.type)) return absl::OkStatus();
  return invalidArgument("the initializer of '", tensor.name, "' does not fit its type");
}

bool isCuda(const ArtifactT& artifact) { return artifact.target->name.starts_with("sm_"); }

absl::Status checkKernel(const KernelT& kernel, const ArtifactT& artifact) {
  if (artifact.code.empty()) return invalidArgument("there is no code");
  if (kernel.items < 0 || kernel.nanoseconds < 0) return invalidArgument("its size is negative");
  if (!isCuda(artifact)) {
    if (kernel.threads == 0 && !kernel.operands_in_table) return absl::OkStatus();
    return invalidArgument("only CUDA has blocks of threads and tables of operands");
  }
  if (kernel.items > kMaxBlocks) return invalidArgument("no grid has ", kernel.items, " blocks");
  if (kernel.threads >= 1 && kernel.threads <= kMaxThreadsPerBlock) return absl::OkStatus();
  return invalidArgument("no block has ", kernel.threads, " threads");
}

absl::Status checkTables(const ArtifactT& artifact) {
  int64_t ranks = 1;
  for (const auto& axis : artifact.mesh) {
    ranks *= axis->size;
    if (ranks < 1 || ranks > kMaxRanks) {
      return invalidArgument("mesh axis '", axis->name, "' has size ", axis->size);
    }
  }
  for (const auto& state : artifact.states) STEPC_RETURN_IF_ERROR(checkState(*state));
  for (const auto& input : artifact.inputs) STEPC_RETURN_IF_ERROR(checkTensor(*input));
  for (const auto& result : artifact.results) STEPC_RETURN_IF_ERROR(checkTensor(*result));
  for (const auto& warning : artifact.warnings) {
    STEPC_RETURN_IF_ERROR(checkLocation(warning->location, artifact));
  }
  for (const auto& kernel : artifact.kernels) {
    STEPC_RETURN_IF_ERROR(
        withContext(checkKernel(*kernel, artifact), "kernel '", kernel->symbol, "'"));
  }
  if (isCuda(artifact) && std::ranges::count(artifact.code, 0) > 0) {
    return invalidArgument("the PTX holds a NUL");
  }
  if (artifact.arena_bytes < 0) return invalidArgument("the arena has a negative size");
  if (artifact.completions < 0 || artifact.completions > kMaxCompletions) {
    return invalidArgument("there cannot be ", artifact.completions, " completions");
  }
  return withContext(checkJsonNesting(artifact.report), "its report");
}

absl::Status checkStages(const ArtifactT& artifact) {
  int stages = stageCount(artifact);
  if (!artifact.stage_arena_bytes.empty() && coordinateOf(artifact, 0, kStageAxis).size != stages) {
    return invalidArgument("the mesh has no axis '", kStageAxis, "' of size ", stages);
  }
  for (int64_t bytes : artifact.stage_arena_bytes) {
    if (bytes >= 0 && bytes <= artifact.arena_bytes) continue;
    return invalidArgument("no stage can have an arena of ", bytes, " bytes");
  }
  for (const auto& state : artifact.states) {
    for (int stage : state->stages) STEPC_RETURN_IF_ERROR(checkIndex(stage, stages, "stage"));
    if (std::ranges::adjacent_find(state->stages, std::greater_equal()) != state->stages.end()) {
      return invalidArgument("the stages of '", state->tensor->name, "' do not ascend");
    }
  }
  for (const auto& program : artifact.programs) {
    STEPC_RETURN_IF_ERROR(checkIndex(program->stage, stages, "stage"));
  }
  return absl::OkStatus();
}

/// Commands are checked as the schedule reaches them, so it must reach them all.
absl::Status checkSchedule(const ArtifactT& artifact) {
  std::vector<bool> isRun(artifact.programs.size());
  for (const Task& task : artifact.schedule) {
    STEPC_RETURN_IF_ERROR(checkIndex(task.program(), isRun.size(), "program"));
    isRun[task.program()] = true;
  }
  for (size_t i = 0; i < isRun.size(); ++i) {
    if (isRun[i] || artifact.programs[i]->commands.empty()) continue;
    return invalidArgument("program ", i, " is never run");
  }
  return absl::OkStatus();
}

/// From a matrix's first element to the end of its last, once its strides have been checked.
Wide bytesSpanned(const MatrixT& matrix, const std::vector<int64_t>& shape, ElementType type) {
  if (std::ranges::count(shape, 0) > 0) return 0;
  Wide elements = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    elements = std::min<Wide>(elements + Wide{shape[i] - 1} * matrix.strides[i], INT64_MAX);
  }
  return elements * elementBytes(type);
}

Wide bytesSpanned(const MatmulT& matmul, const MatrixT& matrix, int64_t rows, int64_t columns,
                  ElementType type) {
  std::vector<int64_t> shape = matmul.batch;
  shape.insert(shape.end(), {rows, columns});
  return bytesSpanned(matrix, shape, type);
}

enum class Access { kRead, kWrite };

/// Checks a stage's commands in the order in which a step runs them.
class CommandChecker {
 public:
  explicit CommandChecker(const Stage& stage) : stage_(stage), artifact_(stage.artifact()) {}

  absl::Status check() {
    for (const Task& task : stage_.tasks()) {
      task_ = task;
      const auto& commands = artifact_.programs[task.program()]->commands;
      for (size_t i = 0; i < commands.size(); ++i) {
        STEPC_RETURN_IF_ERROR(
            withContext(checkCommand(*commands[i]), "command ", i, " of program ", task.program()));
      }
    }
    if (inFlight_.empty()) return absl::OkStatus();
    return invalidArgument("a collective is never waited for");
  }

  absl::Status operator()(const LaunchT& launch) const {
    STEPC_RETURN_IF_ERROR(checkIndex(launch.kernel, artifact_.kernels.size(), "kernel"));
    for (const Address& operand : launch.operands) {
      STEPC_RETURN_IF_ERROR(checkRange(operand, 0, Access::kRead));
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const MatmulT& matmul) const {
    STEPC_RETURN_IF_ERROR(checkMatmul(matmul));
    ElementType type = outType(matmul);
    Wide lhs = bytesSpanned(matmul, *matmul.lhs, matmul.m, matmul.k, matmul.type);
    Wide rhs = bytesSpanned(matmul, *matmul.rhs, matmul.k, matmul.n, rhsType(matmul));
    Wide out = bytesSpanned(matmul, *matmul.out, matmul.m, matmul.n, type);
    const std::tuple<const Address*, Wide, Access> ranges[] = {
        {matmul.lhs->address.get(), lhs, Access::kRead},
        {matmul.rhs->address.get(), rhs, Access::kRead},
        {matmul.out->address.get(), out, Access::kWrite},
        {matmul.pre_activation.get(), out, Access::kWrite},
        {matmul.bias.get(), Wide{matmul.n} * elementBytes(type), Access::kRead},
        {matmul.lhs_scale.get(), sizeof(float), Access::kRead},
        {matmul.rhs_scale.get(), sizeof(float), Access::kRead},
    };
    for (auto [address, bytes, access] : ranges) {
      if (address) STEPC_RETURN_IF_ERROR(checkRange(*address, bytes, access));
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const AttentionT& attention) const {
    if (isCuda(artifact_)) return invalidArgument("only a CPU runs attention as one command");
    STEPC_RETURN_IF_ERROR(checkAttention(attention));
    for (const auto& [matrix, shape, type, isWritten] : operandsOf(attention)) {
      STEPC_RETURN_IF_ERROR(checkRange(*matrix->address, bytesSpanned(*matrix, shape, type),
                                       isWritten ? Access::kWrite : Access::kRead));
    }
    if (!attention.random_key) return absl::OkStatus();
    return checkRange(*attention.random_key, sizeof(int64_t), Access::kRead);
  }

  absl::Status operator()(const CopyT& copy) const {
    STEPC_RETURN_IF_ERROR(checkRange(*copy.source, copy.bytes, Access::kRead));
    return checkRange(*copy.destination, copy.bytes, Access::kWrite);
  }

  absl::Status operator()(const ZeroT& zero) const {
    return checkRange(*zero.destination, zero.bytes, Access::kWrite);
  }

  absl::Status operator()(const AllreduceT& allreduce) {
    STEPC_RETURN_IF_ERROR(checkEnum(allreduce.reduction, "reduction"));
    STEPC_RETURN_IF_ERROR(start(allreduce));
    return checkElements(*allreduce.buffer, allreduce.type, allreduce.count, Access::kWrite);
  }

  absl::Status operator()(const SendT& send) { return checkMessage(send, Access::kRead); }
  absl::Status operator()(const ReceiveT& receive) { return checkMessage(receive, Access::kWrite); }

  absl::Status operator()(const ReduceScatterT& scatter) {
    STEPC_RETURN_IF_ERROR(checkEnum(scatter.reduction, "reduction"));
    return checkParts(scatter, Written::kPiece);
  }

  absl::Status operator()(const AllGatherT& gather) { return checkParts(gather, Written::kWhole); }

  absl::Status operator()(const ShardT& shard) const {
    STEPC_RETURN_IF_ERROR(checkTypeAndAxis(shard));
    return checkPart({*shard.whole, *shard.piece, shard.count}, shard, Written::kPiece);
  }

  absl::Status operator()(const WaitT& wait) {
    int64_t completion = completionIn(task_, wait);
    if (inFlight_.erase(completion) == 1) return absl::OkStatus();
    return invalidArgument("no collective holds completion ", completion);
  }

  absl::Status operator()(const ReportFaultT& report) const {
    for (const auto& check : report.checks) {
      STEPC_RETURN_IF_ERROR(checkLocation(check->location, artifact_));
    }
    return checkRange(*report.code, sizeof(int64_t), Access::kRead);
  }

 private:
  struct Region {
    int64_t bytes;
    bool writable;
  };

  enum class Written { kWhole, kPiece };

  absl::Status checkTypeAndAxis(const auto& action) const {
    STEPC_RETURN_IF_ERROR(checkEnum(action.type, "element type"));
    return checkIndex(action.axis, artifact_.mesh.size(), "mesh axis");
  }

  absl::Status start(const Communicating auto& action) {
    STEPC_RETURN_IF_ERROR(checkTypeAndAxis(action));
    int64_t completion = completionIn(task_, action);
    STEPC_RETURN_IF_ERROR(checkIndex(completion, artifact_.completions, "completion"));
    if (inFlight_.insert(completion).second) return absl::OkStatus();
    return invalidArgument("completion ", completion, " is in use");
  }

  absl::Status checkMessage(const auto& message, Access access) {
    STEPC_RETURN_IF_ERROR(start(message));
    STEPC_RETURN_IF_ERROR(checkIndex(message.peer, stageCount(artifact_), "stage"));
    if (message.axis != findAxis(artifact_, kStageAxis) || message.peer == stage_.index()) {
      return invalidArgument("a message must go from one stage to another");
    }
    return checkElements(*message.buffer, message.type, message.count, access);
  }

  absl::Status checkParts(const auto& collective, Written written) {
    STEPC_RETURN_IF_ERROR(start(collective));
    if (stageCount(artifact_) > 1 && collective.axis == findAxis(artifact_, kStageAxis)) {
      return invalidArgument("tensors cannot be sharded over the stages");
    }
    Wide total = 0;
    for (const Part& part : collective.parts) {
      STEPC_RETURN_IF_ERROR(checkPart(part, collective, written));
      total += part.count();
    }
    return total <= INT64_MAX ? absl::OkStatus() : invalidArgument("its parts are too large");
  }

  absl::Status checkPart(const Part& part, const auto& action, Written written) const {
    auto access = [&](Written side) { return side == written ? Access::kWrite : Access::kRead; };
    STEPC_RETURN_IF_ERROR(
        checkElements(part.whole(), action.type, part.count(), access(Written::kWhole)));
    Piece piece = pieceOf(part.count(), artifact_.mesh[action.axis]->size, 0);
    return checkElements(part.piece(), action.type, piece.size, access(Written::kPiece));
  }

  absl::Status checkElements(const Address& address, ElementType type, int64_t count,
                             Access access) const {
    return checkRange(address, Wide{count} * elementBytes(type), access);
  }

  absl::Status checkCommand(const CommandT& command) {
    STEPC_RETURN_IF_ERROR(checkLocation(command.location, artifact_));
    if (!command.action.value) return invalidArgument("its kind is unknown");
    return visit(command.action, *this);
  }

  std::optional<Region> regionOf(const Address& address) const {
    auto index = static_cast<size_t>(address.index());
    switch (address.space()) {
      case Space::Arena:
        if (index != 0) break;
        return Region{stage_.arenaBytes(), true};
      case Space::State:
        if (index >= artifact_.states.size() || !stage_.holds(*artifact_.states[index])) break;
        return Region{stage_.bytesOf(*artifact_.states[index]), artifact_.states[index]->written};
      case Space::Input:
        if (index >= artifact_.inputs.size()) break;
        return Region{byteSize(*artifact_.inputs[index]), false};
      case Space::Result:
        if (index >= artifact_.results.size()) break;
        return Region{byteSize(*artifact_.results[index]), true};
      case Space::Constants:
        if (index != 0) break;
        return Region{static_cast<int64_t>(artifact_.constants.size()), false};
      case Space::AxisIndex:
        if (index >= artifact_.mesh.size()) break;
        return Region{sizeof(int64_t), false};
    }
    return std::nullopt;
  }

  absl::Status checkRange(const Address& address, Wide bytes, Access access) const {
    auto refuse = [&](std::string_view reason) {
      return invalidArgument("offset ", address.offset(), " of ", EnumNameSpace(address.space()),
                             " ", address.index(), " ", reason);
    };
    std::optional<Region> region = regionOf(address);
    if (!region) return refuse("does not exist");
    Wide begin = offsetIn<Wide>(task_, address);
    if (bytes < 0 || begin < 0 || begin + bytes > region->bytes) return refuse("is out of bounds");
    if (access == Access::kWrite && !region->writable) return refuse("may not be written");
    return absl::OkStatus();
  }

  const Stage& stage_;
  const ArtifactT& artifact_;
  Task task_;
  absl::flat_hash_set<int64_t> inFlight_;
};

}  // namespace

absl::Status validate(const ArtifactT& artifact) {
  STEPC_RETURN_IF_ERROR(checkTables(artifact));
  STEPC_RETURN_IF_ERROR(checkStages(artifact));
  STEPC_RETURN_IF_ERROR(checkSchedule(artifact));
  for (int stage = 0; stage < stageCount(artifact); ++stage) {
    STEPC_RETURN_IF_ERROR(CommandChecker(Stage(artifact, stage)).check());
  }
  return stageCount(artifact) > 1 ? rehearse(artifact).status() : absl::OkStatus();
}

}  // namespace stepc::artifact
