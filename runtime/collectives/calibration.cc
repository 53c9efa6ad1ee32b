#include "runtime/collectives/calibration.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#include "absl/status/status.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

constexpr int64_t kSmallest = 1 << 10;
constexpr int64_t kLargest = 64 << 20;
constexpr Seconds kTimePerSize{0.5};

/// The median time of `repeats` allreduces, on the slowest rank.
absl::StatusOr<Seconds> timeAllreduce(Communicator& communicator, const Collective& collective,
                                      int repeats, Seconds timeout) {
  std::vector<int64_t> nanoseconds;
  for (int i = 0; i < repeats; ++i) {
    auto start = std::chrono::steady_clock::now();
    STEPC_RETURN_IF_ERROR(communicator.runOnEveryRank(collective, timeout));
    nanoseconds.push_back(
        std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
  }
  std::ranges::sort(nanoseconds);
  STEPC_ASSIGN_OR_RETURN(auto slowest, communicator.maximum({{nanoseconds[repeats / 2]}}, timeout));
  return std::chrono::nanoseconds(std::max<int64_t>(slowest.front(), 1));
}

absl::StatusOr<std::vector<LinkSample>> measureSizes(Communicator& communicator, void* buffer) {
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout());
  std::vector<LinkSample> samples;
  for (int64_t bytes = kSmallest; bytes <= kLargest; bytes *= 4) {
    Collective sum{.buffer = buffer, .count = bytes / int64_t{sizeof(float)}};
    STEPC_ASSIGN_OR_RETURN(Seconds warmUp, timeAllreduce(communicator, sum, 1, timeout));
    int repeats = static_cast<int>(std::clamp(kTimePerSize / warmUp, 3.0, 31.0));
    STEPC_ASSIGN_OR_RETURN(Seconds median, timeAllreduce(communicator, sum, repeats, timeout));
    samples.push_back({bytes, median.count()});
    if (median > kTimePerSize) break;
  }
  return samples;
}

}  // namespace

absl::StatusOr<std::vector<LinkSample>> measureLink(Communicator& communicator) {
  if (communicator.worldSize() < 2) {
    return failedPrecondition("measuring a link takes two ranks or more; use `mpiexec -n 2`");
  }
  STEPC_ASSIGN_OR_RETURN(Memory buffer, Memory::allocate(kLargest));
  std::memset(buffer.data(), 0, buffer.size());  // Page faults are not the link's.
  absl::StatusOr<std::vector<LinkSample>> samples = measureSizes(communicator, buffer.data());
  if (samples.ok()) return samples;
  buffer.abandon();
  return withContext(samples.status(), "cannot measure the link");
}

}  // namespace stepc
