// Passes that cut a step into the stages of a pipeline.

#ifndef STEPC_PASSES_STAGES_PASSES_H_
#define STEPC_PASSES_STAGES_PASSES_H_

#include "dialects/train/dialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/stages/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_PASSES_H_
