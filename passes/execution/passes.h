// Passes that turn tensors into memory and commands.

#ifndef STEPC_PASSES_EXECUTION_PASSES_H_
#define STEPC_PASSES_EXECUTION_PASSES_H_

#include "dialects/exec/ops.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/execution/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_PASSES_H_
