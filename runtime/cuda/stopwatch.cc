#include "runtime/cuda/stopwatch.h"

#include <utility>

namespace stepc::cuda {

absl::StatusOr<Owned<CUevent>> Stopwatch::record(CUstream stream) {
  STEPC_ASSIGN_OR_RETURN(Owned<CUevent> event, gpu_.createEvent(CU_EVENT_DEFAULT));
  STEPC_TRY_CALL(gpu_.driver(), cuEventRecord, event.get(), stream);
  return event;
}

absl::Status Stopwatch::start(CUstream stream) {
  STEPC_ASSIGN_OR_RETURN(start_, record(stream));
  startTime_ = recorder_.now();
  return absl::OkStatus();
}

absl::Status Stopwatch::mark(CUstream stream, const artifact::CommandT& command,
                             const artifact::Task& task) {
  STEPC_ASSIGN_OR_RETURN(Owned<CUevent> end, record(stream));
  laps_.push_back({std::move(end), &command, task});
  return absl::OkStatus();
}

absl::Status Stopwatch::report() {
  // By version, since its symbol changed in CUDA 12.8.
  void* found = nullptr;
  STEPC_TRY_CALL(gpu_.driver(), cuGetProcAddress, "cuEventElapsedTime", &found, 12000,
                 CU_GET_PROC_ADDRESS_DEFAULT, nullptr);
  if (!found) return failedPrecondition("the NVIDIA driver cannot time events");
  auto elapsedTime = reinterpret_cast<CUresult (*)(float*, CUevent, CUevent)>(found);
  recorder_.stepBegan(startTime_);
  for (const auto& [end, command, task] : laps_) {
    float milliseconds = 0;
    STEPC_RETURN_IF_ERROR(gpu_.driver().check(elapsedTime(&milliseconds, start_.get(), end.get()),
                                              "cuEventElapsedTime"));
    recorder_.commandEnded(*command, task, startTime_ + 1e-3 * milliseconds);
  }
  return absl::OkStatus();
}

}  // namespace stepc::cuda
