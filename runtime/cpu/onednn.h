// oneDNN's f32 matrix product, loaded on demand and run on the runtime's own threads.

#ifndef STEPC_RUNTIME_CPU_ONEDNN_H_
#define STEPC_RUNTIME_CPU_ONEDNN_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/cpu/thread_pool.h"

namespace stepc::cpu {

/// out[m, n] = lhs[m, k] * rhs[k, n] + (out, if accumulate), with row-major matrices.
struct Sgemm {
  struct Input {
    const float* data;
    bool transposed;
    int64_t leadingDimension;
  };

  int64_t m, n, k;
  Input lhs, rhs;
  float* out;
  int64_t outLeadingDimension;
  bool accumulate;
};

/// Uses the BLAS interface, which on the products of training is faster than the matmul primitive:
/// by up to twice when the left side is transposed or the matrices are small.
class OneDnn {
 public:
  /// The library then stays for as long as the process.
  static absl::StatusOr<OneDnn> load();

  /// On the calling thread alone if `pool` is null. False if oneDNN ran out of memory.
  [[nodiscard]] bool run(const Sgemm& product, ThreadPool* pool) const;

 private:
  explicit OneDnn(void* sgemm) : sgemm_(sgemm) {}

  void* sgemm_;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_ONEDNN_H_
