// The exec.kernel ops of a module.

#ifndef STEPC_PASSES_EXECUTION_KERNEL_TABLE_H_
#define STEPC_PASSES_EXECUTION_KERNEL_TABLE_H_

#include "dialects/exec/ops.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

class KernelTable {
 public:
  explicit KernelTable(mlir::ModuleOp module) : symbols_(module) {}

  /// Names a kernel that is equal to `op`, adding it before `position` if there is none.
  mlir::FlatSymbolRefAttr define(train::KernelOp op, mlir::Operation* position);

 private:
  mlir::SymbolTable symbols_;
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<exec::KernelOp, 1>> byHash_;
  int count_ = 0;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_KERNEL_TABLE_H_
