// The commands that other work does not move past.

#ifndef STEPC_PASSES_EXECUTION_FENCES_H_
#define STEPC_PASSES_EXECUTION_FENCES_H_

#include "dialects/exec/ops.h"

namespace stepc {

/// Work that crossed one would hold back a transfer, wait for one, or be in another phase.
inline bool isFence(mlir::Operation* op) {
  return llvm::isa<exec::Transfer, exec::WaitOp, exec::TurnOp, exec::MicroBatchesOp>(op);
}

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_FENCES_H_
