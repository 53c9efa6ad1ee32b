// Passes that turn named ops into primitives, and primitives into kernels.

#ifndef STEPC_PASSES_FUSION_PASSES_H_
#define STEPC_PASSES_FUSION_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/fusion/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_PASSES_H_
