// Passes that show what the code generators make of an exec module.

#ifndef STEPC_COMPILER_CODEGEN_PASSES_H_
#define STEPC_COMPILER_CODEGEN_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc::codegen {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/codegen/passes.h.inc"

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_PASSES_H_
