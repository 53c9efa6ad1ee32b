// What has stopped a step on a GPU for good.

#ifndef STEPC_RUNTIME_CUDA_FAILURE_H_
#define STEPC_RUNTIME_CUDA_FAILURE_H_

#include <mutex>

#include "absl/status/status.h"

namespace stepc::cuda {

/// The first error that any thread has noted.
class Failure {
 public:
  absl::Status status() const {
    std::lock_guard lock(mutex_);
    return status_;
  }

  /// Returns the first error, or ok.
  absl::Status note(const absl::Status& status) {
    std::lock_guard lock(mutex_);
    status_.Update(status);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  absl::Status status_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_FAILURE_H_
