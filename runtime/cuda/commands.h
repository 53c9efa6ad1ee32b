// The artifact's commands, made ready to be put on a stream.

#ifndef STEPC_RUNTIME_CUDA_COMMANDS_H_
#define STEPC_RUNTIME_CUDA_COMMANDS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/stage.h"
#include "runtime/cuda/builtins.h"
#include "runtime/cuda/collectives.h"
#include "runtime/cuda/cuda_context.h"
#include "runtime/cuda/fault_log.h"
#include "runtime/cuda/module.h"
#include "runtime/cuda/product.h"
#include "runtime/cuda/step_memory.h"
#include "runtime/cuda/stopwatch.h"

namespace stepc::cuda {

/// Everything that it is given outlives it.
class Commands {
 public:
  Commands(CudaContext& context, const StepRequest& request, StepMemory& memory,
           Collectives& collectives, const FaultLog& faults);

  /// Loads the kernels, chooses the products' algorithms, and asks for their workspace.
  absl::Status setUp(Builtins& builtins);

  /// All of the stage's tasks, which the stream may run or capture.
  absl::Status issue(CUstream stream, Stopwatch* stopwatch = nullptr);

 private:
  /// How far `issue` has come.
  struct Cursor {
    CUstream stream;
    artifact::Task task;
    size_t tables = 0;
    size_t faultReports = 0;
  };

  absl::Status loadKernels();
  absl::Status planProducts(Builtins& builtins);

  absl::Status issue(const artifact::LaunchT& launch, Cursor& at);
  absl::Status issue(const artifact::MatmulT& matmul, Cursor& at);
  absl::Status issue(const artifact::AttentionT& attention, Cursor& at);
  absl::Status issue(const artifact::CopyT& copy, Cursor& at);
  absl::Status issue(const artifact::ZeroT& zero, Cursor& at);
  absl::Status issue(const artifact::ShardT& shard, Cursor& at);
  absl::Status issue(const artifact::Communicating auto&, Cursor& at) { return communicate(at); }
  absl::Status communicate(const Cursor& at);
  absl::Status issue(const artifact::WaitT& wait, Cursor& at);
  absl::Status issue(const artifact::ReportFaultT& report, Cursor& at);

  CudaContext& context_;
  const artifact::ArtifactT& artifact_;
  const artifact::Stage& stage_;
  int rank_;
  StepMemory& memory_;
  Collectives& collectives_;
  const FaultLog& faults_;

  Module module_;
  std::vector<Kernel> kernels_;
  std::shared_ptr<Blas> blas_;
  std::map<const artifact::MatmulT*, Product> products_;
  std::vector<uint64_t> parameters_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_COMMANDS_H_
