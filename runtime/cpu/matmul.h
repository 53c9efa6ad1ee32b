// Chooses the code that a matrix product runs on.

#ifndef STEPC_RUNTIME_CPU_MATMUL_H_
#define STEPC_RUNTIME_CPU_MATMUL_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/cpu/product.h"
#include "runtime/cpu/thread_pool.h"

namespace stepc::cpu {

/// Takes the fastest engine that the processor has, but oneDNN for large bf16 products where the
/// processor has AMX. STEPC_MATMUL overrides that. `matmul` is valid; it and `pool`
/// outlive the product.
absl::StatusOr<std::unique_ptr<Product>> prepareProduct(const artifact::MatmulT& matmul,
                                                        ThreadPool& pool);

/// The floats in a vector of that engine, which attention follows.
absl::StatusOr<int> productLanes();

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_MATMUL_H_
