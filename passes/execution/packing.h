// Packs rectangles of time and memory into as little memory as it can.

#ifndef STEPC_PASSES_EXECUTION_PACKING_H_
#define STEPC_PASSES_EXECUTION_PACKING_H_

#include <cstdint>
#include <vector>

#include "llvm/ADT/ArrayRef.h"

namespace stepc {

/// Bytes that are needed from one time to another, both included.
struct Demand {
  int64_t first;
  int64_t last;
  int64_t bytes;
};

struct Packing {
  /// One for each demand, and a sum of the bytes of others.
  std::vector<int64_t> offsets;
  int64_t bytes = 0;
};

/// Takes O(n log n) time. It is a heuristic, which on training steps ends at or near the live peak.
Packing pack(llvm::ArrayRef<Demand> demands);

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_PACKING_H_
