// The small tensors whose elements are known while importing. Paddle passes shapes, axes and most
// scalars as tensors, and computes them with ordinary ops.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_KNOWN_VALUES_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_KNOWN_VALUES_H_

#include "dialects/support/host_tensor.h"
#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/Operation.h"

namespace stepc::paddle {

class KnownValues {
 public:
  /// Evaluates a verified op, if its operands are known and its results are small.
  void learn(mlir::Operation* op);
  /// Null if the value is not known.
  const HostTensor* lookup(mlir::Value value) const;

 private:
  llvm::DenseMap<mlir::Value, HostTensor> values_;
};

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_KNOWN_VALUES_H_
