// Fetches memory that will be needed soon, a little at a time, while arithmetic goes on.

#ifndef STEPC_RUNTIME_CPU_GEMM_LOOKAHEAD_H_
#define STEPC_RUNTIME_CPU_GEMM_LOOKAHEAD_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/cpu/gemm/tile.h"

namespace stepc::cpu::gemm {

/// Walks the cache lines of a block, whose runs are too short for the processor to foresee.
class Lookahead {
 public:
  Lookahead() = default;
  explicit Lookahead(std::span<const std::byte> bytes)
      : run_(reinterpret_cast<uintptr_t>(bytes.data())),
        runBytes_(std::ssize(bytes)),
        linesLeft_(runBytes_ / kCacheLineBytes) {}
  Lookahead(const Input& matrix, Block block)
      : run_(reinterpret_cast<uintptr_t>(matrix.data) +
             matrix.offsetOf(block.row, block.column) * matrix.elementBytes),
        runBytes_((matrix.rowMajor ? block.columns : block.rows) * matrix.elementBytes),
        stride_(matrix.leadingDimension * matrix.elementBytes) {
    // A run that starts within a line may reach into one more.
    if ((run_ | stride_) % kCacheLineBytes != 0) runBytes_ += kCacheLineBytes - 1;
    linesLeft_ = (matrix.rowMajor ? block.rows : block.columns) *
                 ((runBytes_ + kCacheLineBytes - 1) / kCacheLineBytes);
  }

  int64_t linesLeft() const { return linesLeft_; }

  /// Starts one more line on its way to the second-level cache.
  void step() {
    __builtin_prefetch(reinterpret_cast<const void*>(run_ + offset_), /*rw=*/0, /*locality=*/2);
    --linesLeft_;
    offset_ += kCacheLineBytes;
    if (offset_ < runBytes_) return;
    offset_ = 0;
    run_ += stride_;
  }

 private:
  /// A number, since it ends beyond the matrix.
  uintptr_t run_ = 0;
  int64_t runBytes_ = 0, stride_ = 0, linesLeft_ = 0, offset_ = 0;
};

/// All that a tile prefetches, most urgent first.
struct Lookaheads {
  Lookahead out, lhs, rhs;
  std::array<Lookahead, NeededNext().size()> afterwards;

  Lookahead* soonestNeeded() {
    for (Lookahead* lookahead : {&out, &lhs, &rhs}) {
      if (lookahead->linesLeft() > 0) return lookahead;
    }
    for (Lookahead& lookahead : afterwards) {
      if (lookahead.linesLeft() > 0) return &lookahead;
    }
    return nullptr;
  }
};

}  // namespace stepc::cpu::gemm

#endif  // STEPC_RUNTIME_CPU_GEMM_LOOKAHEAD_H_
