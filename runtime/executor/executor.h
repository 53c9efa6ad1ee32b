// Runs the steps of one artifact on one rank, on whichever device it was compiled for.

#ifndef STEPC_RUNTIME_EXECUTOR_EXECUTOR_H_
#define STEPC_RUNTIME_EXECUTOR_EXECUTOR_H_

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/collectives/communicator.h"
#include "runtime/device/context.h"
#include "runtime/device/device_step.h"
#include "runtime/executor/bindings.h"
#include "runtime/executor/state_exchange.h"

namespace stepc {

/// runtime/include/stepc/runtime.h has the contract of each option and function.
struct ExecutorOptions {
  Communicator* communicator = nullptr;
  int threads = 0;
  double timeoutSeconds = 0;
  std::shared_ptr<Context> context = nullptr;
  bool graphs = true;
};

class Executor {
 public:
  /// `artifact` is valid, as those from artifact::parse are.
  static absl::StatusOr<std::unique_ptr<Executor>> create(
      std::shared_ptr<const artifact::ArtifactT> artifact, const ExecutorOptions& options);

  absl::Status bindState(std::span<const Buffer> states);
  absl::Status broadcastState();
  absl::Status gatherState(size_t index, const Buffer& whole);
  absl::Status run(std::span<const Buffer> inputs, std::span<const Buffer> results);
  absl::Status synchronize();
  absl::Status poll();
  absl::Status startProfile();
  absl::StatusOr<Profile> finishProfile();
  StepBuffers ownBuffers() const { return step_->ownBuffers(); }
  const artifact::Stage& stage() const { return stage_; }

 private:
  Executor(std::shared_ptr<const artifact::ArtifactT> artifact, Communicator* communicator,
           Seconds timeout);

  absl::Status setUp(const ExecutorOptions& options);
  absl::Status health() const;
  /// Remembers any error but a fault.
  absl::Status note(absl::Status status);

  std::shared_ptr<const artifact::ArtifactT> artifact_;
  Communicator* communicator_;
  Seconds timeout_;
  artifact::Stage stage_;
  Bindings bindings_;
  std::shared_ptr<Context> context_;
  std::unique_ptr<DeviceStep> step_;
  std::optional<StateExchange> exchange_;
  std::optional<Recorder> recorder_;
  /// What stopped a step half way.
  absl::Status failure_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_EXECUTOR_EXECUTOR_H_
