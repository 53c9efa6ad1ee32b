// Checks the caller's buffers against the artifact's tensors and against each other.

#ifndef STEPC_RUNTIME_EXECUTOR_BINDINGS_H_
#define STEPC_RUNTIME_EXECUTOR_BINDINGS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/device/device_step.h"

namespace stepc {

/// Allocates only when it is made and when it refuses.
class Bindings {
 public:
  /// The stage's artifact outlives this.
  explicit Bindings(const artifact::Stage& stage);

  /// After a refusal, by this or by `step`, the earlier binding stands.
  absl::Status bindStates(std::span<const Buffer> states, DeviceStep& step);
  absl::StatusOr<std::span<const Buffer>> states() const;

  absl::StatusOr<StepBuffers> bindStep(std::span<const Buffer> inputs,
                                       std::span<const Buffer> results);

 private:
  struct Slot {
    const artifact::TensorT* tensor;
    std::string_view role;
    size_t bytes;
    size_t alignment;
    bool written;

    std::string name() const;
    /// Such as "f32[2], or 8 bytes".
    std::string need() const;
  };

  /// The addresses of a buffer that is not empty.
  struct Extent {
    uintptr_t begin;
    const Slot* slot;

    uintptr_t end() const { return begin + slot->bytes; }
    bool operator<(const Extent& other) const { return begin < other.begin; }
  };

  /// Checks each buffer by itself, and adds it to `incoming_`.
  absl::Status admit(std::span<const Slot> slots, std::span<const Buffer> buffers,
                     std::string_view role);
  static absl::Status checkOverlaps(std::span<const Extent> sorted);

  std::vector<Slot> stateSlots_, inputSlots_, resultSlots_;
  std::vector<Buffer> states_;
  /// Kept sorted, so that a step pays one pass over them and no sort.
  std::vector<Extent> stateExtents_;
  std::vector<Extent> incoming_, merged_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_EXECUTOR_BINDINGS_H_
