// The GPU's schedules, in the gpu dialect.

#ifndef STEPC_COMPILER_CODEGEN_GPU_EMITTERS_H_
#define STEPC_COMPILER_CODEGEN_GPU_EMITTERS_H_

#include "compiler/codegen/kernel.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace stepc::codegen::gpu {

/// Adds a kernel's function to a module, or reports that there is no schedule for it.
llvm::LogicalResult emitKernel(const Kernel& kernel, mlir::gpu::GPUModuleOp module);

}  // namespace stepc::codegen::gpu

#endif  // STEPC_COMPILER_CODEGEN_GPU_EMITTERS_H_
