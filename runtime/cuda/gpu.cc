#include "runtime/cuda/gpu.h"

#include <iterator>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/support/environment.h"

namespace stepc::cuda {
namespace {

/// As torchrun, MPICH, Open MPI or Slurm sets it.
int localRank() {
  for (const char* variable :
       {"LOCAL_RANK", "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"}) {
    if (int rank = 0; absl::SimpleAtoi(environmentVariable(variable), &rank)) return rank;
  }
  return 0;
}

}  // namespace

Gpu::Current::Current(const Gpu& gpu)
    : driver_(gpu.driver_), pushed_(driver_.cuCtxPushCurrent(gpu.context_) == CUDA_SUCCESS) {}

Gpu::Current::~Current() {
  CUcontext popped = nullptr;
  if (pushed_) driver_.cuCtxPopCurrent(&popped);
}

absl::StatusOr<std::shared_ptr<Gpu>> Gpu::open(std::optional<int> ordinal) {
  STEPC_ASSIGN_OR_RETURN(Driver driver, Driver::load());
  int count = 0;
  STEPC_TRY_CALL(driver, cuDeviceGetCount, &count);
  // A launcher may have shown each process its own GPU alone.
  int chosen = ordinal.value_or(count == 1 ? 0 : localRank());
  if (chosen < 0 || chosen >= count) {
    return failedPrecondition("there is no GPU ", chosen, ordinal ? "" : " for this local rank",
                              ": the NVIDIA driver finds ", count);
  }
  std::shared_ptr<Gpu> gpu(new Gpu(driver));
  STEPC_RETURN_IF_ERROR(withContext(gpu->attach(chosen), "cannot use GPU ", chosen));
  return gpu;
}

absl::Status Gpu::attach(int ordinal) {
  ordinal_ = ordinal;
  STEPC_TRY_CALL(driver_, cuDeviceGet, &device_, ordinal);
  char name[256] = {};
  STEPC_TRY_CALL(driver_, cuDeviceGetName, name, sizeof name - 1, device_);
  name_ = absl::StrCat("GPU ", ordinal, " (", name, ")");
  for (CUdevice_attribute digit : {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                   CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR}) {
    int value = 0;
    STEPC_TRY_CALL(driver_, cuDeviceGetAttribute, &value, digit, device_);
    architecture_ = 10 * architecture_ + value;
  }
  STEPC_TRY_CALL(driver_, cuDevicePrimaryCtxRetain, &context_, device_);
  return absl::OkStatus();
}

Gpu::~Gpu() {
  if (context_ && !abandoned_) driver_.cuDevicePrimaryCtxRelease(device_);
}

absl::StatusOr<Owned<void*>> Gpu::allocate(size_t bytes) {
  CUdeviceptr address = 0;
  CUresult result = driver_.cuMemAlloc(&address, bytes);
  if (result == CUDA_ERROR_OUT_OF_MEMORY) {
    size_t free = 0, total = 0;
    STEPC_TRY_CALL(driver_, cuMemGetInfo, &free, &total);
    return absl::ResourceExhaustedError(absl::StrCat(name_, " has too little memory for another ",
                                                     formatBytes(bytes), ": ", formatBytes(free),
                                                     " of its ", formatBytes(total), " is free"));
  }
  STEPC_RETURN_IF_ERROR(driver_.check(result, "cuMemAlloc"));
  return own(devicePointer(address),
             [free = driver_.cuMemFree](void* memory) { free(deviceAddress(memory)); });
}

absl::StatusOr<Owned<CUevent>> Gpu::createEvent(CUevent_flags flags) {
  CUevent event = nullptr;
  STEPC_TRY_CALL(driver_, cuEventCreate, &event, flags);
  return own(event, driver_.cuEventDestroy);
}

absl::StatusOr<Owned<CUstream>> Gpu::createStream(Priority priority) {
  int lowest = 0, highest = 0;
  STEPC_TRY_CALL(driver_, cuCtxGetStreamPriorityRange, &lowest, &highest);
  CUstream stream = nullptr;
  STEPC_TRY_CALL(driver_, cuStreamCreateWithPriority, &stream, CU_STREAM_NON_BLOCKING,
                 priority == Priority::kHighest ? highest : 0);
  return own(stream, driver_.cuStreamDestroy);
}

absl::StatusOr<std::optional<int>> Gpu::ownerOf(const void* pointer) const {
  CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                      CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  unsigned type = 0;
  int ordinal = 0;
  void* values[] = {&type, &ordinal};
  // Unlike the singular form, this succeeds on memory that CUDA does not know.
  STEPC_TRY_CALL(driver_, cuPointerGetAttributes, std::size(attributes), attributes, values,
                 deviceAddress(pointer));
  return type == CU_MEMORYTYPE_DEVICE ? std::optional(ordinal) : std::nullopt;
}

std::string formatBytes(size_t bytes) {
  if (bytes < 1024) return absl::StrCat(bytes, " bytes");
  constexpr const char* kUnits[] = {"KiB", "MiB", "GiB", "TiB"};
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < std::size(kUnits); ++unit) amount /= 1024;
  return absl::StrFormat("%.1f %s", amount, kUnits[unit]);
}

}  // namespace stepc::cuda
