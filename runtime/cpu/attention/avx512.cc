#define STEPC_GEMM_FEATURES "avx512f,avx512vl,avx512bw,avx512dq,fma,f16c"
#include "runtime/cpu/attention/blocks.h"

namespace stepc::cpu::attention {

constexpr Engine kAvx512 = kEngine</*Lanes=*/16>;

}  // namespace stepc::cpu::attention
