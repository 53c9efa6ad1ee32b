#include "runtime/cpu/machine.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "runtime/support/environment.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

/// 0 unless the variable starts with a positive number. OMP_NUM_THREADS may be a list.
int countFrom(const char* variable) {
  std::string_view text = environmentVariable(variable);
  int count = 0;
  return absl::SimpleAtoi(text.substr(0, text.find(',')), &count) ? std::max(count, 0) : 0;
}

}  // namespace

bool hasFeature(std::string_view name) {
  // The builtin takes only literals. It also knows whether the system saves the wide registers.
#define FEATURE(name)                  \
  {                                    \
    name, __builtin_cpu_supports(name) \
  }
  const std::pair<std::string_view, bool> features[] = {
      FEATURE("cmov"),       FEATURE("sse"),        FEATURE("sse2"),       FEATURE("sse3"),
      FEATURE("ssse3"),      FEATURE("sse4.1"),     FEATURE("sse4.2"),     FEATURE("popcnt"),
      FEATURE("lzcnt"),      FEATURE("movbe"),      FEATURE("bmi"),        FEATURE("bmi2"),
      FEATURE("avx"),        FEATURE("avx2"),       FEATURE("fma"),        FEATURE("f16c"),
      FEATURE("avx512f"),    FEATURE("avx512cd"),   FEATURE("avx512vl"),   FEATURE("avx512bw"),
      FEATURE("avx512dq"),   FEATURE("avx512vbmi"), FEATURE("avx512vnni"), FEATURE("avx512bf16"),
      FEATURE("avx512fp16"), FEATURE("amx-bf16"),
  };
#undef FEATURE
  return std::ranges::count(features, std::pair(name, true)) > 0;
}

absl::Status checkFeatures(std::span<const std::string> features) {
  std::vector<std::string_view> missing;
  for (const std::string& feature : features) {
    if (!hasFeature(feature)) missing.push_back(feature);
  }
  if (missing.empty()) return absl::OkStatus();
  return failedPrecondition("the step was compiled for a processor with ",
                            absl::StrJoin(missing, ", "),
                            ", which this one lacks; compile it again on this machine");
}

int64_t secondLevelCacheBytes() {
  constexpr int64_t kUsualBytes = 512 << 10;
  // Asking is slow in a virtual machine, and some do not tell.
  static const int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes > 0 ? bytes : kUsualBytes;
}

int defaultThreadCount() {
  if (int threads = countFrom("OMP_NUM_THREADS")) return threads;
  int cores = static_cast<int>(std::thread::hardware_concurrency());
  // As set by torchrun and by MPICH's launcher.
  int localRanks = std::max({1, countFrom("LOCAL_WORLD_SIZE"), countFrom("MPI_LOCALNRANKS")});
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  // A launcher that binds ranks to cores has already divided them.
  bool bound = cores * localRanks <= sysconf(_SC_NPROCESSORS_ONLN);
  return std::max(1, bound ? cores : cores / localRanks);
}

}  // namespace stepc::cpu
