// Where everything that a step's commands name lies on the GPU.

#ifndef STEPC_RUNTIME_CUDA_STEP_MEMORY_H_
#define STEPC_RUNTIME_CUDA_STEP_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/cuda/cuda_context.h"
#include "runtime/cuda/memory.h"

namespace stepc::cuda {

/// A graph replays fixed addresses. State stays in the caller's memory, which rarely moves; inputs
/// and results, which may move at every step, have places here.
class StepMemory {
 public:
  /// What the artifact's kernels take each state to start on.
  static constexpr size_t kStateAlignment = 16;
  /// Recent cuBLASLt versions may refuse an FP8 scale with less.
  static constexpr size_t kScaleAlignment = 16;

  /// Only lays the memory out.
  StepMemory(CudaContext& context, const artifact::Stage& stage);

  void needWorkspace(size_t bytes);
  absl::Status allocate(int rank);
  /// The figures, for when there is too little memory.
  std::string describePlan() const;

  /// A small setting has a place here too, in case the caller keeps it on the host. Else 0.
  CUdeviceptr settingPlace(size_t state) const;

  /// Takes the address of each state, and returns whether anything has moved since the last call,
  /// as the arena does when another step needs a larger one. Only then does it wait.
  absl::StatusOr<bool> bind(std::span<const CUdeviceptr> states);

  /// What the address is a multiple of, in every task and binding: a power of two up to 256.
  static uint32_t alignmentOf(const artifact::Address& address);
  CUdeviceptr resolve(const artifact::Address& address, const artifact::Task& task) const;
  /// 0 for an absent one.
  CUdeviceptr resolve(const std::unique_ptr<artifact::Address>& address,
                      const artifact::Task& task) const {
    return address ? resolve(*address, task) : 0;
  }

  std::span<const Buffer> inputs() const { return inputs_; }
  std::span<const Buffer> results() const { return results_; }
  CUdeviceptr workspace() const { return boundWorkspace_; }
  /// The operands of the step's n-th launch that takes them in a table.
  CUdeviceptr table(size_t n) const { return own_.address() + tableOffsets_[n]; }
  /// Two aligned places to copy FP8 scales to.
  CUdeviceptr spareScale(size_t n) const {
    return own_.address() + spareScalesOffset_ + n * kScaleAlignment;
  }

 private:
  size_t place(size_t bytes, size_t alignment);
  absl::Status reserveShared();
  absl::Status writeTables();

  CudaContext& context_;
  const artifact::Stage& stage_;
  const artifact::ArtifactT& artifact_;
  std::shared_ptr<DeviceMemory> arena_, workspace_;
  size_t workspaceBytes_ = 0;

  // The layout of `own_`, which starts with the constants.
  size_t ownBytes_ = 0;
  size_t axesOffset_;
  std::vector<std::optional<size_t>> settingOffsets_;
  /// Up to here it has first values.
  size_t initializedBytes_;
  size_t spareScalesOffset_ = 0;
  std::vector<size_t> tableOffsets_, inputOffsets_, resultOffsets_;

  DeviceMemory own_;
  std::vector<Buffer> inputs_, results_;

  bool bound_ = false;
  std::vector<CUdeviceptr> boundStates_;
  CUdeviceptr boundArena_ = 0, boundWorkspace_ = 0;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_STEP_MEMORY_H_
