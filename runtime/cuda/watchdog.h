// The time limit of a step's collectives on a GPU.

#ifndef STEPC_RUNTIME_CUDA_WATCHDOG_H_
#define STEPC_RUNTIME_CUDA_WATCHDOG_H_

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/status/status.h"
#include "runtime/collectives/communicator.h"
#include "runtime/cuda/builtins.h"
#include "runtime/cuda/cuda_context.h"
#include "runtime/cuda/failure.h"
#include "runtime/cuda/memory.h"

namespace stepc::cuda {

/// NCCL has no time limit, and the caller may be waiting inside CUDA, where the runtime cannot
/// reach it. So the stream counts up in host memory before and after each operation, and a thread
/// looks into one during which the count stays odd.
class Watchdog {
 public:
  /// Is told how many operations have finished, and for how long the next has been running.
  using Inspection = std::function<absl::Status(uint64_t finished, Seconds time)>;

  explicit Watchdog(Failure& failure) : failure_(failure) {}
  ~Watchdog() { stop(); }

  absl::Status setUp(CudaContext& context, Builtins& builtins);
  /// The thread notes the errors of `inspect`. It calls `end` after any failure, or when stopped.
  void start(Inspection inspect, std::function<void()> end);
  void stop();

  /// Goes before and after each operation.
  absl::Status tick(CUstream stream) const;

 private:
  void watch(const Inspection& inspect);

  Failure& failure_;
  Kernel tick_;
  Mailbox progress_;

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_WATCHDOG_H_
