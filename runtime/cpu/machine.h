// What this machine's processor offers.

#ifndef STEPC_RUNTIME_CPU_MACHINE_H_
#define STEPC_RUNTIME_CPU_MACHINE_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace stepc::cpu {

/// Takes LLVM's name of an instruction-set feature. False for one that is unknown.
bool hasFeature(std::string_view name);

/// Refuses the features that the processor lacks.
absl::Status checkFeatures(std::span<const std::string> features);

/// Of one core.
int64_t secondLevelCacheBytes();

/// OMP_NUM_THREADS, or else this rank's share of the cores.
int defaultThreadCount();

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_MACHINE_H_
