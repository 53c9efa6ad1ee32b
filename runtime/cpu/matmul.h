// A batched matrix product, and how it is divided among the threads.

#ifndef STEPC_RUNTIME_CPU_MATMUL_H_
#define STEPC_RUNTIME_CPU_MATMUL_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/cpu/onednn.h"
#include "runtime/cpu/thread_pool.h"

namespace stepc::cpu {

/// The division follows from the sizes and the thread count alone, so results are repeatable.
class MatmulPlan {
 public:
  struct Operands {
    const std::byte* lhs;
    const std::byte* rhs;
    /// Null if there is none.
    const std::byte* bias;
    std::byte* out;
  };

  /// `matmul` and `pool` outlive the plan.
  MatmulPlan(const artifact::MatmulT& matmul, ThreadPool& pool, OneDnn oneDnn);

  absl::Status run(const Operands& operands) const;

 private:
  /// A rectangle of one batch's result, with the operands moved to its corner.
  struct Tile {
    Operands operands;
    int64_t rows;
    int64_t columns;
  };

  void divide();
  Tile tileOf(const Operands& operands, int64_t index) const;
  Tile part(const Tile& tile, int64_t row, int64_t rows, int64_t column, int64_t columns) const;

  bool multiplyOnOneThread(const Tile& tile) const;
  bool multiplyOnAllThreads(const Tile& tile) const;
  void addBias(const Tile& tile) const;
  Sgemm sgemmFor(const Tile& tile) const;

  const artifact::MatmulT& matmul_;
  ThreadPool& pool_;
  OneDnn oneDnn_;
  int64_t batches_;

  /// Whether oneDNN divides each batch's product. If not, the threads share out the tiles.
  bool oneDnnDivides_ = false;
  int64_t tileRows_;
  int64_t tileColumns_;
  int64_t tilesPerBatch_ = 1;
  int parts_ = 1;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_MATMUL_H_
