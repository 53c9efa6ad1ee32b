#include "runtime/cpu/matmul.h"

#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_split.h"
#include "runtime/artifact/tensors.h"
#include "runtime/cpu/gemm/tiled_product.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/onednn/primitive.h"
#include "runtime/support/environment.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

/// Fastest first. Every processor has the last.
constexpr const gemm::Engine* kEngines[] = {&gemm::kAvx512Bf16, &gemm::kAvx512, &gemm::kAvx2,
                                            &gemm::kSse2};

/// With fewer multiplications, calling oneDNN costs more than its instructions save.
constexpr double kLargeProduct = 1 << 20;

bool canRun(const gemm::Engine* engine) {
  return absl::c_all_of(absl::StrSplit(engine->features, ','), hasFeature);
}

absl::StatusOr<const gemm::Engine*> chooseEngine() {
  std::string_view name = environmentVariable("STEPC_MATMUL");
  if (name.empty() || name == "onednn") return *absl::c_find_if(kEngines, canRun);
  for (const gemm::Engine* engine : kEngines) {
    if (engine->name != name) continue;
    if (canRun(engine)) return engine;
    return failedPrecondition("STEPC_MATMUL is '", name, "', which this processor cannot run");
  }
  return invalidArgument("STEPC_MATMUL is '", name,
                         "', not avx512bf16, avx512, avx2, sse2 or onednn");
}

bool suitsOneDnn(const artifact::MatmulT& matmul) {
  auto batches = static_cast<double>(*artifact::checkedBytes(1, matmul.batch));
  // The engines have no code for AMX, and keep up with oneDNN otherwise.
  return matmul.type == artifact::ElementType::BF16 && hasFeature("amx-bf16") &&
         batches * matmul.m * matmul.n * matmul.k >= kLargeProduct;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Product>> prepareProduct(const artifact::MatmulT& matmul,
                                                        ThreadPool& pool) {
  std::string_view wanted = environmentVariable("STEPC_MATMUL");
  if (wanted == "onednn" || (wanted.empty() && suitsOneDnn(matmul))) {
    auto product = onednn::prepare(matmul, pool);
    if (!product.ok() || *product) return product;
  }
  STEPC_ASSIGN_OR_RETURN(const gemm::Engine* engine, chooseEngine());
  return gemm::prepare(matmul, *engine, pool);
}

absl::StatusOr<int> productLanes() {
  STEPC_ASSIGN_OR_RETURN(const gemm::Engine* engine, chooseEngine());
  return engine->lanes;
}

}  // namespace stepc::cpu
