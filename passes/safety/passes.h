// Passes that keep a faulty step from changing state.

#ifndef STEPC_PASSES_SAFETY_PASSES_H_
#define STEPC_PASSES_SAFETY_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/safety/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_SAFETY_PASSES_H_
