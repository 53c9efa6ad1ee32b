#define STEPC_GEMM_FEATURES "avx2,fma,f16c"
#include "runtime/cpu/attention/blocks.h"

namespace stepc::cpu::attention {

constexpr Engine kAvx2 = kEngine</*Lanes=*/8>;

}  // namespace stepc::cpu::attention
