// Estimates of how much an op has to do, on any device.

#ifndef STEPC_PASSES_COST_WORK_H_
#define STEPC_PASSES_COST_WORK_H_

#include "mlir/IR/Operation.h"
#include "mlir/IR/SymbolTable.h"

namespace stepc {

/// A matrix product keeps two fused multiply-adds busy where other code manages one addition.
constexpr double kFlopsPerAddition = 4;

struct Work {
  /// Operations of a matrix product, or other arithmetic that would take as long.
  double flops = 0;
  /// Memory traffic.
  double bytes = 0;

  Work& operator+=(const Work& other) {
    flops += other.flops;
    bytes += other.bytes;
    return *this;
  }
};

/// For an op of the train dialect before fusion, and without its regions.
Work estimateTensorWork(mlir::Operation* op);

/// For a command of the exec dialect. A loop counts all of its micro-batches.
Work estimateCommandWork(mlir::Operation* op, mlir::SymbolTableCollection& symbols);

}  // namespace stepc

#endif  // STEPC_PASSES_COST_WORK_H_
