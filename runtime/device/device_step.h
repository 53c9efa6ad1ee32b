// What each kind of device gives the executor.

#ifndef STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_
#define STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_

#include <span>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/collectives/collective_stream.h"
#include "runtime/include/stepc/runtime.h"

namespace stepc {

/// The caller's memory for one tensor.
using Buffer = stepc_buffer;

/// One buffer for each of the artifact's tensors, already checked.
struct StepBuffers {
  std::span<const Buffer> states;
  std::span<const Buffer> inputs;
  std::span<const Buffer> results;
};

/// What a device needs to set a step up. The references outlive the step.
struct StepContext {
  const artifact::ArtifactT& artifact;
  CollectiveStream& collectives;
  int rank;
  /// 0 for the device's default.
  int threads;
};

/// An artifact made ready on a device: code loaded, memory allocated, libraries set up.
class DeviceStep {
 public:
  virtual ~DeviceStep() = default;

  /// Runs the schedule once, and builds nothing.
  virtual absl::Status run(const StepBuffers& buffers) = 0;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_DEVICE_DEVICE_STEP_H_
