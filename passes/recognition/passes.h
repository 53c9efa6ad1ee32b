// Passes that find named ops in what a model spells out.

#ifndef STEPC_PASSES_RECOGNITION_PASSES_H_
#define STEPC_PASSES_RECOGNITION_PASSES_H_

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/recognition/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_RECOGNITION_PASSES_H_
