// Passes that tidy a step which arrives with its backward pass written.

#ifndef STEPC_PASSES_SIMPLIFICATION_PASSES_H_
#define STEPC_PASSES_SIMPLIFICATION_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/simplification/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_SIMPLIFICATION_PASSES_H_
