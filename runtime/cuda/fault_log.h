// Keeps a step's fault until the host asks, however many steps later that is.

#ifndef STEPC_RUNTIME_CUDA_FAULT_LOG_H_
#define STEPC_RUNTIME_CUDA_FAULT_LOG_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"
#include "runtime/cuda/builtins.h"
#include "runtime/cuda/memory.h"

namespace stepc::cuda {

class FaultLog {
 public:
  explicit FaultLog(const artifact::Stage& stage)
      : artifact_(stage.artifact()), reports_(stage.scheduled<artifact::ReportFaultT>()) {}

  absl::Status setUp(CudaContext& context, Builtins& builtins);

  /// Issues the step's n-th ReportFault.
  absl::Status issue(size_t n, CUdeviceptr code, CUstream stream) const;

  /// The first fault since the last call. `steps` have been started in all.
  absl::Status take(uint64_t steps);

 private:
  /// The words of each report, as Builtins::latchFault has them.
  enum Word : size_t { kCode, kStep, kWords = 4 };

  const artifact::ArtifactT& artifact_;
  std::vector<artifact::Scheduled<artifact::ReportFaultT>> reports_;
  Kernel latch_;
  Mailbox mailbox_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_FAULT_LOG_H_
