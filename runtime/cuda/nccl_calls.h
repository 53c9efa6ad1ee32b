// The NCCL calls that make up each kind of collective.

#ifndef STEPC_RUNTIME_CUDA_NCCL_CALLS_H_
#define STEPC_RUNTIME_CUDA_NCCL_CALLS_H_

#include <string_view>

#include "absl/status/status.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/mesh.h"
#include "runtime/collectives/collective.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/nccl_library.h"

namespace stepc::cuda {

/// Refuses a reduction of a type that NCCL lacks.
absl::Status checkNcclHas(const artifact::Communication& communication);

/// The function to name in an error.
std::string_view ncclNameOf(Collective::Kind kind);

/// Puts a step's collective on `stream`, as one operation. This rank is `own` in `communicator`.
ncclResult_t callNccl(const Nccl& nccl, ncclComm_t communicator, const artifact::Coordinate& own,
                      const Collective& collective, CUstream stream);

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_NCCL_CALLS_H_
