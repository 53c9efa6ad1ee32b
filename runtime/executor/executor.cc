#include "runtime/executor/executor.h"

#include <utility>

#include "absl/memory/memory.h"
#include "runtime/artifact/tensors.h"
#include "runtime/cpu/cpu_step.h"
#include "runtime/device/faults.h"
#include "runtime/executor/agreement.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

constexpr int kMaxThreads = 4096;

absl::StatusOr<std::unique_ptr<DeviceStep>> createDeviceStep(const StepContext& context) {
  const std::string& target = context.artifact.target->name;
  if (target == "cpu") return cpu::createStep(context);
  return failedPrecondition("the step was compiled for '", target,
                            "', and this runtime runs only 'cpu'");
}

}  // namespace

Executor::Executor(std::shared_ptr<const artifact::ArtifactT> artifact, Communicator* communicator,
                   Seconds timeout)
    : artifact_(std::move(artifact)),
      communicator_(communicator),
      timeout_(timeout),
      bindings_(*artifact_) {}

absl::StatusOr<std::unique_ptr<Executor>> Executor::create(
    std::shared_ptr<const artifact::ArtifactT> artifact, const ExecutorOptions& options) {
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout(options.timeoutSeconds));
  auto executor =
      absl::WrapUnique(new Executor(std::move(artifact), options.communicator, timeout));
  absl::Status status = executor->setUp(options.threads);
  if (options.communicator) {
    status = checkRanksAgree(*executor->artifact_, status, *options.communicator, timeout);
  }
  if (!status.ok()) return status;
  return executor;
}

absl::Status Executor::setUp(int threads) {
  if (threads < 0 || threads > kMaxThreads)
    return invalidArgument("cannot use ", threads, " threads");
  int needed = artifact::worldSize(*artifact_);
  int present = communicator_ ? communicator_->worldSize() : 1;
  if (needed != present) {
    return failedPrecondition("the step was compiled for ", needed,
                              needed == 1 ? " rank" : " ranks", ", but the job has ", present);
  }
  STEPC_ASSIGN_OR_RETURN(collectives_,
                         CollectiveStream::create(*artifact_, communicator_, timeout_));
  int rank = communicator_ ? communicator_->rank() : 0;
  STEPC_ASSIGN_OR_RETURN(step_, createDeviceStep({*artifact_, *collectives_, rank, threads}));
  return absl::OkStatus();
}

absl::Status Executor::health() const {
  if (!failure_.ok()) {
    return failedPrecondition("no further step can run, since an earlier one stopped half way: ",
                              failure_.message());
  }
  return communicator_ ? communicator_->health() : absl::OkStatus();
}

absl::Status Executor::broadcastState() {
  STEPC_RETURN_IF_ERROR(health());
  STEPC_ASSIGN_OR_RETURN(std::span<const Buffer> states, bindings_.states());
  if (!communicator_) return absl::OkStatus();
  for (size_t i = 0; i < states.size(); ++i) {
    const artifact::StateT& state = *artifact_->states[i];
    if (state.kind != artifact::StateKind::Parameter && state.kind != artifact::StateKind::Buffer) {
      continue;
    }
    Collective broadcast{.kind = Collective::Kind::kBroadcast,
                         .type = state.tensor->type,
                         .buffer = states[i].data,
                         .count = artifact::elementCount(*state.tensor)};
    STEPC_RETURN_IF_ERROR(withContext(communicator_->runOnEveryRank(broadcast, timeout_),
                                      "the broadcast of '", state.tensor->name, "' failed on rank ",
                                      communicator_->rank()));
  }
  return absl::OkStatus();
}

absl::Status Executor::run(std::span<const Buffer> inputs, std::span<const Buffer> results) {
  STEPC_RETURN_IF_ERROR(health());
  STEPC_ASSIGN_OR_RETURN(StepBuffers buffers, bindings_.bindStep(inputs, results));
  collectives_->beginStep();
  absl::Status status = step_->run(buffers);
  if (!isFault(status)) failure_ = status;
  return status;
}

}  // namespace stepc
