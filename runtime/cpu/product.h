// A matrix product that is ready to run, whichever code it runs on.

#ifndef STEPC_RUNTIME_CPU_PRODUCT_H_
#define STEPC_RUNTIME_CPU_PRODUCT_H_

#include <array>
#include <cstddef>
#include <span>

#include "absl/status/status.h"

namespace stepc::cpu {

/// Memory that the commands after a product will read. A product leaves the memory bus mostly idle,
/// so it may fetch this into the caches meanwhile. Two ranges suit an optimizer's moments.
using NeededNext = std::array<std::span<const std::byte>, 2>;

class Product {
 public:
  /// Where a Matmul's addresses point in one task. Null for those that it lacks.
  struct Operands {
    const std::byte* lhs = nullptr;
    const std::byte* rhs = nullptr;
    std::byte* out = nullptr;
    const std::byte* bias = nullptr;
    const std::byte* lhsScale = nullptr;
    const std::byte* rhsScale = nullptr;
    std::byte* preActivation = nullptr;
    NeededNext neededNext = {};
  };

  virtual ~Product() = default;

  /// The working memory that `run` takes, aligned to a page. A step's products share theirs.
  virtual size_t scratchBytes() const = 0;
  virtual absl::Status run(const Operands& operands, std::byte* scratch) = 0;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_PRODUCT_H_
