// Runs a step on the CPU.

#ifndef STEPC_RUNTIME_CPU_CPU_STEP_H_
#define STEPC_RUNTIME_CPU_CPU_STEP_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/device/device_step.h"

namespace stepc::cpu {

absl::StatusOr<std::unique_ptr<DeviceStep>> createStep(const StepContext& context);

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_CPU_STEP_H_
