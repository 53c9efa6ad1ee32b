#include "passes/parallel/bucketing.h"

#include <algorithm>
#include <limits>

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

namespace stepc {

BucketSizes cutByLimits(llvm::ArrayRef<PendingGradient> gradients, int64_t maxBytes,
                        int64_t maxCount) {
  BucketSizes sizes;
  int64_t bytes = 0;
  for (const PendingGradient& gradient : gradients) {
    bytes += gradient.bytes;
    if (sizes.empty() || (maxBytes > 0 && bytes > maxBytes) ||
        (maxCount > 0 && static_cast<int64_t>(sizes.back()) == maxCount)) {
      sizes.push_back(0);
      bytes = gradient.bytes;
    }
    ++sizes.back();
  }
  return sizes;
}

namespace {

/// The search takes time in the square of this.
constexpr size_t kMaxPlacesToCut = 512;

BucketSizes searchCuts(llvm::ArrayRef<PendingGradient> gradients,
                       llvm::function_ref<double(int64_t bytes)> allreduceSeconds) {
  size_t count = gradients.size();
  std::vector<int64_t> bytesBefore(count + 1);
  for (size_t i = 0; i < count; ++i) bytesBefore[i + 1] = bytesBefore[i] + gradients[i].bytes;
  auto duration = [&](size_t first, size_t last) {
    return allreduceSeconds(bytesBefore[last] - bytesBefore[first]);
  };

  // earliest[j] is the earliest that the first j gradients can all be reduced.
  std::vector<double> earliest(count + 1, std::numeric_limits<double>::infinity());
  earliest[0] = 0;
  auto endWithBucket = [&](size_t first, size_t last) {
    return std::max(earliest[first], gradients[last - 1].readySeconds) + duration(first, last);
  };
  for (size_t last = 1; last <= count; ++last) {
    for (size_t first = last; first-- > 0;) {
      earliest[last] = std::min(earliest[last], endWithBucket(first, last));
      // From here on the link is idle in time, and a larger bucket only takes longer.
      if (earliest[first] <= gradients[last - 1].readySeconds) break;
    }
  }

  // Each collective also costs the ranks some time, so take the largest buckets that keep the end.
  // Only half of any slack is spent on that, since the times are estimates.
  BucketSizes sizes;
  double deadline = earliest[count];
  for (size_t last = count; last > 0;) {
    size_t first = 0;
    while (first + 1 < last && endWithBucket(first, last) > deadline) ++first;
    sizes.push_back(last - first);
    deadline = std::max(earliest[first], (earliest[first] + deadline - duration(first, last)) / 2);
    last = first;
  }
  std::reverse(sizes.begin(), sizes.end());
  return sizes;
}

}  // namespace

BucketSizes cutForEarliestEnd(llvm::ArrayRef<PendingGradient> gradients,
                              llvm::function_ref<double(int64_t bytes)> allreduceSeconds) {
  size_t runLength = llvm::divideCeil(gradients.size(), kMaxPlacesToCut);
  std::vector<PendingGradient> runs;
  for (auto [index, gradient] : llvm::enumerate(gradients)) {
    if (index % runLength == 0) runs.push_back({0, 0});
    runs.back() = {runs.back().bytes + gradient.bytes, gradient.readySeconds};
  }
  BucketSizes sizes = searchCuts(runs, allreduceSeconds);
  size_t left = gradients.size();
  for (size_t& size : sizes) {
    size = std::min(size * runLength, left);
    left -= size;
  }
  return sizes;
}

}  // namespace stepc
