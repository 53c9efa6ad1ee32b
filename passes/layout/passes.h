// Passes that choose the order of a tensor's axes in memory.

#ifndef STEPC_PASSES_LAYOUT_PASSES_H_
#define STEPC_PASSES_LAYOUT_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/layout/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_LAYOUT_PASSES_H_
