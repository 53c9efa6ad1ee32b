#include "runtime/executor/executor.h"

#include <utility>

#include "absl/memory/memory.h"
#include "runtime/artifact/tensors.h"
#include "runtime/device/faults.h"
#include "runtime/executor/agreement.h"
#include "runtime/executor/devices.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

constexpr int kMaxThreads = 4096;

}  // namespace

Executor::Executor(std::shared_ptr<const artifact::ArtifactT> artifact, Communicator* communicator,
                   Seconds timeout)
    : artifact_(std::move(artifact)),
      communicator_(communicator),
      timeout_(timeout),
      stage_(*artifact_, artifact::stageOf(*artifact_, communicator ? communicator->rank() : 0)),
      bindings_(stage_) {}

absl::StatusOr<std::unique_ptr<Executor>> Executor::create(
    std::shared_ptr<const artifact::ArtifactT> artifact, const ExecutorOptions& options) {
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout(options.timeoutSeconds));
  auto executor =
      absl::WrapUnique(new Executor(std::move(artifact), options.communicator, timeout));
  absl::Status status = executor->setUp(options);
  if (options.communicator) {
    status = checkRanksAgree(*executor->artifact_, status, *options.communicator, timeout);
  }
  if (!status.ok()) return status;
  STEPC_RETURN_IF_ERROR(executor->step_->connect());
  return executor;
}

absl::Status Executor::setUp(const ExecutorOptions& options) {
  int threads = options.threads;
  if (threads < 0 || threads > kMaxThreads)
    return invalidArgument("cannot use ", threads, " threads");
  int needed = artifact::worldSize(*artifact_);
  int present = communicator_ ? communicator_->worldSize() : 1;
  if (needed != present) {
    return failedPrecondition("the step was compiled for ", needed,
                              needed == 1 ? " rank" : " ranks", ", but the job has ", present);
  }
  STEPC_ASSIGN_OR_RETURN(std::string_view kind, deviceKindFor(*artifact_));
  context_ = options.context;
  if (!context_) {
    STEPC_ASSIGN_OR_RETURN(context_, createContext(kind));
  }
  if (context_->kind() != kind) {
    return failedPrecondition("the step was compiled for '", artifact_->target->name,
                              "', but the context's device is '", context_->kind(), "'");
  }
  StepRequest request{*artifact_, stage_, communicator_, timeout_, threads, options.graphs};
  STEPC_ASSIGN_OR_RETURN(step_, context_->createStep(request));
  exchange_.emplace(request, *context_, *step_);
  return absl::OkStatus();
}

absl::Status Executor::health() const {
  if (!failure_.ok()) {
    return failedPrecondition("no further step can run, since an earlier one stopped half way: ",
                              failure_.message());
  }
  return communicator_ ? communicator_->health() : absl::OkStatus();
}

absl::Status Executor::note(absl::Status status) {
  if (!isFault(status)) failure_ = status;
  return status;
}

absl::Status Executor::bindState(std::span<const Buffer> states) {
  return bindings_.bindStates(states, *step_);
}

absl::Status Executor::broadcastState() {
  STEPC_RETURN_IF_ERROR(health());
  STEPC_ASSIGN_OR_RETURN(std::span<const Buffer> states, bindings_.states());
  return exchange_->broadcast(states);
}

absl::Status Executor::gatherState(size_t index, const Buffer& whole) {
  STEPC_RETURN_IF_ERROR(health());
  return exchange_->gather(bindings_.states(), index, whole);
}

absl::Status Executor::run(std::span<const Buffer> inputs, std::span<const Buffer> results) {
  STEPC_RETURN_IF_ERROR(health());
  STEPC_ASSIGN_OR_RETURN(StepBuffers buffers, bindings_.bindStep(inputs, results));
  STEPC_RETURN_IF_ERROR(step_->prepare(buffers));
  bool records = recorder_ && !recorder_->isFull();
  return note(records ? step_->runRecording(buffers, *recorder_) : step_->run(buffers));
}

absl::Status Executor::startProfile() {
  STEPC_RETURN_IF_ERROR(health());
  // The ranks' clocks start together.
  if (communicator_) STEPC_RETURN_IF_ERROR(communicator_->maximum({{0}}, timeout_).status());
  recorder_.emplace();
  return absl::OkStatus();
}

absl::StatusOr<Profile> Executor::finishProfile() {
  if (!recorder_) return failedPrecondition("no profile has been started");
  Profile::Timeline own = recorder_->timeline(*artifact_);
  recorder_.reset();
  STEPC_RETURN_IF_ERROR(health());
  return Profile::gather(own, communicator_, timeout_);
}

absl::Status Executor::synchronize() {
  STEPC_RETURN_IF_ERROR(health());
  return note(step_->synchronize());
}

absl::Status Executor::poll() {
  STEPC_RETURN_IF_ERROR(health());
  return note(step_->poll());
}

}  // namespace stepc
