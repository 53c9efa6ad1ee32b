// The conversions between float types that a forward pass asks for.

#ifndef STEPC_COMPILER_REPORT_CAST_COUNT_H_
#define STEPC_COMPILER_REPORT_CAST_COUNT_H_

#include <cstdint>
#include <utility>

#include "llvm/ADT/MapVector.h"
#include "mlir/IR/BuiltinOps.h"

namespace stepc {

struct CastCount {
  /// Of values that depend on the batch.
  int64_t perMicroBatch = 0;
  int64_t perStep = 0;
};

/// By the element types that they convert from and to.
using CastCounts = llvm::MapVector<std::pair<mlir::Type, mlir::Type>, CastCount>;

/// For a module before `autodiff`. Casts of state, constants, scalars and gradients do not count.
CastCounts countActivationCasts(mlir::ModuleOp module);

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_CAST_COUNT_H_
