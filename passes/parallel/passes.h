// Passes that split the batch over ranks and micro-batches.

#ifndef STEPC_PASSES_PARALLEL_PASSES_H_
#define STEPC_PASSES_PARALLEL_PASSES_H_

#include "dialects/train/dialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace stepc {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "passes/parallel/passes.h.inc"

}  // namespace stepc

#endif  // STEPC_PASSES_PARALLEL_PASSES_H_
