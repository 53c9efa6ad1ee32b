// What each kind of device gives the executor.

#ifndef STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_
#define STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_

#include <cstddef>
#include <span>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/collectives/collective_stream.h"
#include "runtime/include/stepc/runtime.h"
#include "runtime/profile/recorder.h"

namespace stepc {

/// The caller's memory for one tensor.
using Buffer = stepc_buffer;

/// One buffer for each of the artifact's tensors, already checked.
struct StepBuffers {
  std::span<const Buffer> states;
  std::span<const Buffer> inputs;
  std::span<const Buffer> results;
};

/// What the CPU needs to set a step up. The references outlive the step.
struct StepContext {
  const artifact::ArtifactT& artifact;
  const artifact::Stage& stage;
  CollectiveStream& collectives;
  int rank;
  /// 0 for the device's default.
  int threads;
};

/// An artifact made ready on a device: code loaded, memory allocated, libraries set up.
class DeviceStep {
 public:
  virtual ~DeviceStep() = default;

  /// Collective, once the ranks have agreed on the step.
  virtual absl::Status connect() { return absl::OkStatus(); }

  /// These may refuse buffers that the device cannot use, and change no state.
  virtual absl::Status bindStates(std::span<const Buffer> states) { return absl::OkStatus(); }
  virtual absl::Status prepare(const StepBuffers& buffers) { return absl::OkStatus(); }

  /// Whether a state has been bound to host memory.
  virtual bool isOnHost(size_t state) const { return true; }

  /// Runs the schedule once, or starts to, on the buffers that were just prepared.
  virtual absl::Status run(const StepBuffers& buffers) = 0;

  /// Runs likewise, and notes when each command ends.
  virtual absl::Status runRecording(const StepBuffers& buffers, Recorder& recorder) = 0;

  /// What has gone wrong in the steps that `run` only started. The first waits for them.
  virtual absl::Status synchronize() { return absl::OkStatus(); }
  virtual absl::Status poll() { return absl::OkStatus(); }

  /// What its matrix products have set aside for themselves, and do not share.
  virtual size_t workspaceBytes() const { return 0; }

  /// The inputs and results that the commands use, if those are not the caller's.
  virtual StepBuffers ownBuffers() const { return {}; }
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_
