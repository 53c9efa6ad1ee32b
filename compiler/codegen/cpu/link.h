// Links objects in memory, with lld.

#ifndef STEPC_COMPILER_CODEGEN_CPU_LINK_H_
#define STEPC_COMPILER_CODEGEN_CPU_LINK_H_

#include <string>

#include "llvm/ADT/ArrayRef.h"
#include "mlir/IR/Location.h"

namespace stepc::codegen::cpu {

/// An ELF shared object. The objects may call the given functions of libm and nothing else.
llvm::FailureOr<std::string> linkSharedObject(llvm::ArrayRef<std::string> objects,
                                              llvm::ArrayRef<std::string> libmFunctions,
                                              mlir::Location location);

}  // namespace stepc::codegen::cpu

#endif  // STEPC_COMPILER_CODEGEN_CPU_LINK_H_
