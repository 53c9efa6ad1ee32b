// The exec.kernel ops of a module.

#ifndef STEPC_PASSES_EXECUTION_KERNEL_LIBRARY_H_
#define STEPC_PASSES_EXECUTION_KERNEL_LIBRARY_H_

#include "dialects/exec/ops.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

class KernelLibrary {
 public:
  explicit KernelLibrary(mlir::ModuleOp module) : symbols_(module) {}

  /// Names a kernel that is equal to `op`, adding it before `position` if there is none.
  mlir::FlatSymbolRefAttr define(train::KernelOp op, mlir::Operation* position);

 private:
  mlir::SymbolTable symbols_;
  llvm::DenseMap<llvm::hash_code, llvm::SmallVector<exec::KernelOp, 1>> byHash_;
  int count_ = 0;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_KERNEL_LIBRARY_H_
