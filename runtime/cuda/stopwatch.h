// Times the commands of one step by the GPU's own clock.

#ifndef STEPC_RUNTIME_CUDA_STOPWATCH_H_
#define STEPC_RUNTIME_CUDA_STOPWATCH_H_

#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/cuda/gpu.h"
#include "runtime/profile/recorder.h"

namespace stepc::cuda {

/// Everything that it is given outlives it.
class Stopwatch {
 public:
  Stopwatch(Gpu& gpu, Recorder& recorder) : gpu_(gpu), recorder_(recorder) {}

  /// The stream has no work left, so that the GPU's clock and the recorder's start together.
  absl::Status start(CUstream stream);
  /// After the command has been put on the stream.
  absl::Status mark(CUstream stream, const artifact::CommandT& command, const artifact::Task& task);
  /// Gives the recorder the times, once the stream has finished.
  absl::Status report();

 private:
  struct Lap {
    Owned<CUevent> end;
    const artifact::CommandT* command;
    artifact::Task task;
  };

  absl::StatusOr<Owned<CUevent>> record(CUstream stream);

  Gpu& gpu_;
  Recorder& recorder_;
  Owned<CUevent> start_;
  double startTime_ = 0;
  std::vector<Lap> laps_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_STOPWATCH_H_
