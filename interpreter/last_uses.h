// When each value of a step can be freed.

#ifndef STEPC_INTERPRETER_LAST_USES_H_
#define STEPC_INTERPRETER_LAST_USES_H_

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Block.h"
#include "mlir/IR/Value.h"

namespace stepc::interpreter {

class LastUses {
 public:
  explicit LastUses(mlir::Block& body);

  /// The values that nothing needs once `op` has run. A use in a loop is the loop's.
  llvm::ArrayRef<mlir::Value> deadAfter(mlir::Operation& op) const;

 private:
  llvm::DenseMap<mlir::Operation*, llvm::SmallVector<mlir::Value, 2>> dead_;
};

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_LAST_USES_H_
