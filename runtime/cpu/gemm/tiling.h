// How a product is cut into tiles, so that the threads finish together and pack little twice.

#ifndef STEPC_RUNTIME_CPU_GEMM_TILING_H_
#define STEPC_RUNTIME_CPU_GEMM_TILING_H_

#include <cstdint>

namespace stepc::cpu::gemm {

/// One side of the result, cut into parts whose sizes differ by at most a granule.
struct Cut {
  int64_t extent, granule, parts;

  /// Where a part starts. `begin(parts)` is the extent.
  int64_t begin(int64_t part) const;
  int64_t largestPart() const;
};

/// A sum is never divided among threads, and its blocks follow from k alone. So a product has the
/// same bits on any number of threads.
struct Tiling {
  Cut rows, columns;
  int64_t blockDepth;

  int64_t tiles() const { return rows.parts * columns.parts; }
};

struct Sizes {
  int64_t batches, m, n, k;
};

/// What a tiling must suit.
struct Conditions {
  int panelColumns;
  /// Whether each tile copies its rows of lhs, and does not read them where they are.
  bool packsLhs;
  /// Of a core's second-level cache.
  int64_t cacheBytes;
  int threads;
  /// Into how many parts the pool would cut the work. Parts beyond `threads` can change hands.
  int parts;
};

Tiling chooseTiling(const Sizes& sizes, const Conditions& conditions);

}  // namespace stepc::cpu::gemm

#endif  // STEPC_RUNTIME_CPU_GEMM_TILING_H_
