#include "runtime/executor/host_context.h"

#include <cstring>
#include <utility>

#include "runtime/collectives/collective_stream.h"
#include "runtime/cpu/cpu_step.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

/// A CPU step, with the collectives that it starts.
class HostStep final : public DeviceStep {
 public:
  absl::Status setUp(Context& context, const StepRequest& request) {
    const artifact::ArtifactT& artifact = request.artifact;
    STEPC_ASSIGN_OR_RETURN(collectives_, CollectiveStream::create(
                                             request.stage, request.communicator, request.timeout));
    STEPC_ASSIGN_OR_RETURN(step_, cpu::createStep({artifact, request.stage, *collectives_,
                                                   request.rank(), request.threads}));
    arena_ = context.hold(&Holdings::arena_bytes, request.stage.arenaBytes());
    workspace_ = context.hold(&Holdings::workspace_bytes, step_->workspaceBytes());
    constants_ = context.hold(&Holdings::step_bytes, artifact.constants.size());
    return absl::OkStatus();
  }

  absl::Status run(const StepBuffers& buffers) override {
    collectives_->beginStep();
    return step_->run(buffers);
  }

  absl::Status runRecording(const StepBuffers& buffers, Recorder& recorder) override {
    collectives_->beginStep();
    return step_->runRecording(buffers, recorder);
  }

 private:
  std::unique_ptr<CollectiveStream> collectives_;
  std::unique_ptr<DeviceStep> step_;
  Holding arena_, workspace_, constants_;
};

class HostContext final : public Context {
 public:
  std::string_view kind() const override { return "cpu"; }

  absl::Status setStream(void* stream) override {
    return stream ? invalidArgument("a CPU has no streams") : absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<DeviceStep>> createStep(const StepRequest& request) override {
    auto step = std::make_unique<HostStep>();
    STEPC_RETURN_IF_ERROR(step->setUp(*this, request));
    return step;
  }

  absl::Status finish() override { return absl::OkStatus(); }

 private:
  absl::StatusOr<std::shared_ptr<void>> doAllocate(size_t bytes) override {
    STEPC_ASSIGN_OR_RETURN(Memory memory, Memory::allocate(bytes));
    auto owner = std::make_shared<Memory>(std::move(memory));
    return std::shared_ptr<void>(owner, owner->data());
  }

  absl::Status doCopy(Direction, void* to, const void* from, size_t bytes) override {
    std::memmove(to, from, bytes);
    return absl::OkStatus();
  }
};

}  // namespace

std::shared_ptr<Context> createHostContext() { return std::make_shared<HostContext>(); }

}  // namespace stepc
