// A device, one sequence of work on it, and an account of what that holds.

#ifndef STEPC_RUNTIME_DEVICE_CONTEXT_H_
#define STEPC_RUNTIME_DEVICE_CONTEXT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/collectives/communicator.h"
#include "runtime/device/device_step.h"
#include "runtime/include/stepc/runtime.h"

namespace stepc {

using Holdings = stepc_holdings;

/// Adds to one figure of a context's holdings for as long as it lives.
class Holding {
 public:
  Holding() = default;
  Holding(int64_t& total, int64_t amount) : total_(&total, {amount}) { total += amount; }

 private:
  struct Subtract {
    int64_t amount;
    void operator()(int64_t* total) const { *total -= amount; }
  };
  std::unique_ptr<int64_t, Subtract> total_;
};

/// What a step is made from. The artifact, the stage and the communicator outlive the step.
struct StepRequest {
  const artifact::ArtifactT& artifact;
  const artifact::Stage& stage;
  /// Null for a single rank.
  Communicator* communicator;
  Seconds timeout;
  int threads;
  bool graphs;

  int rank() const { return communicator ? communicator->rank() : 0; }
};

/// runtime/include/stepc/runtime.h has the contract of each function. It outlives its steps.
class Context {
 public:
  virtual ~Context() = default;

  /// "cpu" or "cuda".
  virtual std::string_view kind() const = 0;
  bool isHost() const { return kind() == "cpu"; }

  virtual absl::Status setStream(void* stream) = 0;
  virtual absl::StatusOr<std::unique_ptr<DeviceStep>> createStep(const StepRequest& request) = 0;
  /// Waits for the work so far.
  virtual absl::Status finish() = 0;

  absl::StatusOr<void*> allocate(size_t bytes);
  absl::Status free(void* memory);
  absl::Status upload(void* device, const void* host, size_t bytes);
  absl::Status download(void* host, const void* device, size_t bytes);

  const Holdings& holdings() const { return holdings_; }
  Holding hold(int64_t Holdings::* figure, size_t amount) {
    return {holdings_.*figure, static_cast<int64_t>(amount)};
  }

 protected:
  enum class Direction { kToDevice, kToHost };

 private:
  struct Allocation {
    std::shared_ptr<void> memory;
    Holding holding;
  };

  /// These are given at least one byte. The memory may outlive the derived object.
  virtual absl::StatusOr<std::shared_ptr<void>> doAllocate(size_t bytes) = 0;
  virtual absl::Status doCopy(Direction direction, void* to, const void* from, size_t bytes) = 0;

  absl::Status copy(Direction direction, void* to, const void* from, size_t bytes);

  Holdings holdings_{};
  std::map<void*, Allocation> allocations_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_DEVICE_CONTEXT_H_
