// Passes that change nothing, and reject a program that is unsafe to run.

#ifndef STEPC_PASSES_VERIFICATION_PASSES_H_
#define STEPC_PASSES_VERIFICATION_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/verification/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_PASSES_H_
