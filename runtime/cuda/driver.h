// The CUDA driver, loaded on demand.

#ifndef STEPC_RUNTIME_CUDA_DRIVER_H_
#define STEPC_RUNTIME_CUDA_DRIVER_H_

#include <cuda.h>

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/cuda/library.h"

// Each has had its present symbol since CUDA 12.0 at the latest.
#define STEPC_DRIVER_FUNCTIONS(X) \
  X(cuCtxGetStreamPriorityRange)  \
  X(cuCtxPopCurrent)              \
  X(cuCtxPushCurrent)             \
  X(cuDeviceGet)                  \
  X(cuDeviceGetAttribute)         \
  X(cuDeviceGetCount)             \
  X(cuDeviceGetName)              \
  X(cuDevicePrimaryCtxRelease)    \
  X(cuDevicePrimaryCtxRetain)     \
  X(cuDriverGetVersion)           \
  X(cuEventCreate)                \
  X(cuEventDestroy)               \
  X(cuEventQuery)                 \
  X(cuEventRecord)                \
  X(cuEventSynchronize)           \
  X(cuGetErrorName)               \
  X(cuGetErrorString)             \
  X(cuGetProcAddress)             \
  X(cuGraphDestroy)               \
  X(cuGraphExecDestroy)           \
  X(cuGraphInstantiateWithFlags)  \
  X(cuGraphLaunch)                \
  X(cuInit)                       \
  X(cuLaunchKernel)               \
  X(cuMemAlloc)                   \
  X(cuMemFree)                    \
  X(cuMemFreeHost)                \
  X(cuMemGetInfo)                 \
  X(cuMemHostAlloc)               \
  X(cuMemHostGetDevicePointer)    \
  X(cuMemcpyDtoDAsync)            \
  X(cuMemcpyDtoHAsync)            \
  X(cuMemcpyHtoDAsync)            \
  X(cuMemsetD32Async)             \
  X(cuMemsetD8Async)              \
  X(cuModuleGetFunction)          \
  X(cuModuleLoadDataEx)           \
  X(cuModuleUnload)               \
  X(cuPointerGetAttributes)       \
  X(cuStreamBeginCapture)         \
  X(cuStreamCreateWithPriority)   \
  X(cuStreamDestroy)              \
  X(cuStreamEndCapture)           \
  X(cuStreamIsCapturing)          \
  X(cuStreamQuery)                \
  X(cuStreamWaitEvent)

namespace stepc::cuda {

struct Driver {
  /// Also initializes it, and refuses one from before CUDA 12.
  static absl::StatusOr<Driver> load();

  /// Too little memory is ResourceExhausted.
  absl::Status check(CUresult result, std::string_view call) const;

  STEPC_DRIVER_FUNCTIONS(STEPC_DECLARE_FUNCTION)

  /// The newest CUDA that it supports, such as 12080.
  int version = 0;
};

/// "12.8" for 12080.
std::string cudaVersionName(int version);

inline CUdeviceptr deviceAddress(const void* pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}
inline void* devicePointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_DRIVER_H_
