#include "runtime/executor/executor.h"

#include <utility>

#include "absl/memory/memory.h"
#include "runtime/artifact/tensors.h"
#include "runtime/device/faults.h"
#include "runtime/executor/agreement.h"
#include "runtime/executor/devices.h"
#include "runtime/support/memory.h"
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
      bindings_(*artifact_) {}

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
  STEPC_ASSIGN_OR_RETURN(
      step_, context_->createStep({*artifact_, communicator_, timeout_, threads, options.graphs}));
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
  if (!communicator_ || communicator_->worldSize() == 1) return absl::OkStatus();
  for (size_t i = 0; i < states.size(); ++i) {
    const artifact::StateT& state = *artifact_->states[i];
    if (state.kind != artifact::StateKind::Parameter && state.kind != artifact::StateKind::Buffer) {
      continue;
    }
    STEPC_RETURN_IF_ERROR(withContext(broadcast(*state.tensor, states[i]), "the broadcast of '",
                                      state.tensor->name, "' failed on rank ",
                                      communicator_->rank()));
  }
  return absl::OkStatus();
}

absl::Status Executor::broadcast(const artifact::TensorT& tensor, const Buffer& buffer) {
  auto send = [&](void* data) {
    return communicator_->runOnEveryRank({.kind = Collective::Kind::kBroadcast,
                                          .type = tensor.type,
                                          .buffer = data,
                                          .count = artifact::elementCount(tensor)},
                                         timeout_);
  };
  if (context_->isHost()) return send(buffer.data);

  // Through the host, since NCCL has a communicator only for the axes that the step uses.
  bool isSource = communicator_->rank() == 0;
  STEPC_ASSIGN_OR_RETURN(Memory copy, Memory::allocate(buffer.bytes));
  if (isSource) STEPC_RETURN_IF_ERROR(context_->download(copy.data(), buffer.data, buffer.bytes));
  if (absl::Status status = send(copy.data()); !status.ok()) {
    copy.abandon();
    return status;
  }
  return isSource ? absl::OkStatus() : context_->upload(buffer.data, copy.data(), buffer.bytes);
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
