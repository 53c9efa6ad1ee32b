// How the caller's buffers reach the fixed addresses that a step uses.

#ifndef STEPC_RUNTIME_CUDA_TRANSFERS_H_
#define STEPC_RUNTIME_CUDA_TRANSFERS_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/step_memory.h"

namespace stepc::cuda {

class Transfers {
 public:
  /// All three outlive this.
  Transfers(const artifact::ArtifactT& artifact, const Gpu& gpu, const StepMemory& memory)
      : artifact_(artifact), gpu_(gpu), memory_(memory), states_(artifact.states.size()) {}

  /// After a refusal, the earlier binding stands.
  absl::Status bindStates(std::span<const Buffer> states);
  /// Where the commands find each state.
  std::span<const CUdeviceptr> states() const { return states_; }
  /// Whether a state was bound to host memory, and so has a stand-in on the GPU.
  bool isOnHost(size_t state) const {
    return states_[state] != 0 && states_[state] == memory_.settingPlace(state);
  }

  /// Refuses inputs and results that are not on this GPU. A kernel that touched one would end all
  /// of the process's CUDA work.
  absl::Status check(const StepBuffers& buffers) const;

  absl::Status sendInputs(std::span<const Buffer> inputs, CUstream stream);
  absl::Status fetchResults(std::span<const Buffer> results, CUstream stream) const;

 private:
  /// A setting in host memory. It travels a word at a time as the value of a fill, which the driver
  /// takes at the call. A copy would read it later, by when the host may have written the next.
  struct HostSetting {
    Buffer source;
    CUdeviceptr place;
    /// Whether the step writes it, so that `sent` may not be what the place holds.
    bool written;
    /// Empty at first.
    std::vector<uint32_t> sent;
  };

  absl::Status checkOwner(std::optional<int> owner, std::string_view role,
                          const artifact::TensorT& tensor) const;
  absl::Status send(HostSetting& setting, CUstream stream) const;
  absl::Status copy(const Buffer& to, const Buffer& from, CUstream stream) const;

  const artifact::ArtifactT& artifact_;
  const Gpu& gpu_;
  const StepMemory& memory_;
  std::vector<CUdeviceptr> states_;
  std::vector<HostSetting> settings_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_TRANSFERS_H_
