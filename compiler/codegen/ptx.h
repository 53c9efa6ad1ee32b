// PTX for the commands of an exec module.

#ifndef STEPC_COMPILER_CODEGEN_PTX_H_
#define STEPC_COMPILER_CODEGEN_PTX_H_

#include <string>

#include "mlir/IR/BuiltinOps.h"

namespace stepc::codegen {

/// Adds the dialects that `generatePtx` loads, which a pass must declare before it calls that.
void registerPtxDialects(mlir::DialectRegistry& registry);

/// One entry for each distinct kernel, which takes the address of each operand's first element.
/// Any one-dimensional launch whose blocks are whole warps gives the same result.
///
/// `architecture` is such as "sm_90". `libdevice` is the path of libdevice.10.bc, which by default
/// is looked for under $STEPC_CUDA, and only if a kernel needs it. Leaves the module as it is, and
/// reports a failure as a diagnostic.
llvm::FailureOr<std::string> generatePtx(mlir::ModuleOp module, llvm::StringRef architecture,
                                         llvm::StringRef libdevice = {});

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_PTX_H_
