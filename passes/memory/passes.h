// Passes that make a step need less memory, and find more of it in the cache.

#ifndef STEPC_PASSES_MEMORY_PASSES_H_
#define STEPC_PASSES_MEMORY_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/memory/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_MEMORY_PASSES_H_
