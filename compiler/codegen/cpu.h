// Native code for the commands of an exec module.

#ifndef STEPC_COMPILER_CODEGEN_CPU_H_
#define STEPC_COMPILER_CODEGEN_CPU_H_

#include <cstdint>
#include <string>
#include <vector>

#include "llvm/ADT/DenseMap.h"
#include "mlir/IR/BuiltinOps.h"

namespace stepc::codegen {

struct CpuTarget {
  /// The processor to tune for, by LLVM's name.
  std::string processor;
  /// Every feature that the code may use beyond plain x86-64, by LLVM's names.
  std::vector<std::string> features;

  static CpuTarget host();
  /// A level of x86-64, such as "x86-64-v3", or the host if the name is empty.
  static CpuTarget ofLevel(llvm::StringRef level);
  bool has(llvm::StringRef feature) const;
};

/// The fields of an artifact's Kernel.
struct CpuKernel {
  std::string symbol;
  int64_t items;
  int64_t nanoseconds;
};

struct CpuCode {
  /// An ELF shared object, or nothing if there are no kernels.
  std::string object;
  std::vector<CpuKernel> kernels;
  /// The kernel of each exec.group, exec.launch and exec.scatter, and of each exec.copy that has a
  /// view that is not dense. It takes the address of the first element of each of `launchOperands`.
  /// Commands that differ only in their buffers and offsets share a kernel.
  llvm::DenseMap<mlir::Operation*, int> kernelOf;
};

/// Leaves the module as it is, and reports a failure as a diagnostic.
llvm::FailureOr<CpuCode> generateCpuCode(mlir::ModuleOp module, const CpuTarget& target);

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_CPU_H_
