// NCCL, loaded on demand.

#ifndef STEPC_RUNTIME_CUDA_NCCL_LIBRARY_H_
#define STEPC_RUNTIME_CUDA_NCCL_LIBRARY_H_

#include <nccl.h>

#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/cuda/library.h"

#define STEPC_NCCL_FUNCTIONS(X) \
  X(ncclAllGather)              \
  X(ncclAllReduce)              \
  X(ncclBroadcast)              \
  X(ncclCommAbort)              \
  X(ncclCommDestroy)            \
  X(ncclCommFinalize)           \
  X(ncclCommGetAsyncError)      \
  X(ncclCommInitRankConfig)     \
  X(ncclGetErrorString)         \
  X(ncclGetLastError)           \
  X(ncclGetUniqueId)            \
  X(ncclGetVersion)             \
  X(ncclGroupEnd)               \
  X(ncclGroupStart)             \
  X(ncclRecv)                   \
  X(ncclReduce)                 \
  X(ncclReduceScatter)          \
  X(ncclSend)

namespace stepc::cuda {

struct Nccl {
  static absl::StatusOr<Nccl> load();

  /// ncclInProgress is no error.
  absl::Status check(ncclResult_t result, std::string_view call) const;

  /// ncclInProgress until the communicator's last call has been carried out.
  ncclResult_t stateOf(ncclComm_t communicator) const;

  STEPC_NCCL_FUNCTIONS(STEPC_DECLARE_FUNCTION)
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_NCCL_LIBRARY_H_
