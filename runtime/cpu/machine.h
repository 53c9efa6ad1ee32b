// What this machine's processor offers.

#ifndef STEPC_RUNTIME_CPU_MACHINE_H_
#define STEPC_RUNTIME_CPU_MACHINE_H_

#include <span>
#include <string>

#include "absl/status/status.h"

namespace stepc::cpu {

/// Refuses instruction-set features, by LLVM's names, that the processor lacks or that are unknown.
absl::Status checkFeatures(std::span<const std::string> features);

/// OMP_NUM_THREADS, or else this rank's share of the cores.
int defaultThreadCount();

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_MACHINE_H_
