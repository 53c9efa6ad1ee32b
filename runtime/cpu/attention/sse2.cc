#define STEPC_GEMM_FEATURES "sse2"
#include "runtime/cpu/attention/blocks.h"

namespace stepc::cpu::attention {

constexpr Engine kSse2 = kEngine</*Lanes=*/4>;

}  // namespace stepc::cpu::attention
