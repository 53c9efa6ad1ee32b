// A step's NCCL communicators, none of whose calls can block for ever.

#ifndef STEPC_RUNTIME_CUDA_NCCL_SESSION_H_
#define STEPC_RUNTIME_CUDA_NCCL_SESSION_H_

#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "runtime/artifact/mesh.h"
#include "runtime/collectives/communicator.h"
#include "runtime/cuda/gpu.h"
#include "runtime/cuda/nccl_library.h"

namespace stepc::cuda {

/// One thread starts work while another may ask for errors, or close it.
class NcclSession {
 public:
  NcclSession(std::shared_ptr<Gpu> gpu, const Nccl& nccl, Seconds timeout)
      : gpu_(std::move(gpu)), nccl_(nccl), timeout_(timeout) {}

  /// Makes the communicator of `group`'s axis. Every rank of `world` calls it for the same axes.
  absl::Status join(const Group& group, Communicator& world);

  /// Returns once the collective is on the stream. This rank is `own` along `axis`.
  absl::Status issue(int axis, const artifact::Coordinate& own, const Collective& collective,
                     CUstream stream);

  /// What has gone wrong in the background.
  absl::Status error();

  /// Every graph that holds a collective must be gone, since NCCL waits for that. Aborting also
  /// ends the kernels that are still waiting for other ranks.
  enum class Ending { kFinish, kAbort };
  void close(Ending ending);

 private:
  absl::StatusOr<ncclUniqueId> shareId(const Group& group, Communicator& world) const;
  /// Makes a call on an axis's communicator, and waits until it has been carried out.
  absl::Status complete(int axis, std::string_view name, Seconds timeout,
                        absl::FunctionRef<ncclResult_t(ncclComm_t&)> call);

  std::shared_ptr<Gpu> gpu_;
  const Nccl nccl_;
  const Seconds timeout_;

  /// Held during each call to NCCL, which allows one thread at a time.
  std::mutex mutex_;
  std::map<int, ncclComm_t> byAxis_;
  bool closed_ = false;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_NCCL_SESSION_H_
