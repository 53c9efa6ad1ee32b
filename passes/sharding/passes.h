// Passes that divide state and work among the data ranks.

#ifndef STEPC_PASSES_SHARDING_PASSES_H_
#define STEPC_PASSES_SHARDING_PASSES_H_

#include "dialects/train/dialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/sharding/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_SHARDING_PASSES_H_
