// Where to cut a sequence of gradients into buckets.

#ifndef STEPC_PASSES_PARALLEL_BUCKETING_H_
#define STEPC_PASSES_PARALLEL_BUCKETING_H_

#include <cstdint>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

namespace stepc {

struct PendingGradient {
  int64_t bytes;
  double readySeconds;
};

/// The number of gradients in each bucket, in order.
using BucketSizes = std::vector<size_t>;

/// Fills each bucket as far as the limits allow. A limit of 0 is none.
BucketSizes cutByLimits(llvm::ArrayRef<PendingGradient> gradients, int64_t maxBytes,
                        int64_t maxCount);

/// Ends the last allreduce as early as possible on a link that carries one at a time, with few
/// buckets. The gradients are in the order that they are ready, and more bytes never take less
/// time. Of very many, it cuts only between short runs.
BucketSizes cutForEarliestEnd(llvm::ArrayRef<PendingGradient> gradients,
                              llvm::function_ref<double(int64_t bytes)> allreduceSeconds);

}  // namespace stepc

#endif  // STEPC_PASSES_PARALLEL_BUCKETING_H_
