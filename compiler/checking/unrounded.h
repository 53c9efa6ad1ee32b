// A program's meaning apart from the rounding of its 16-bit floats.

#ifndef STEPC_COMPILER_CHECKING_UNROUNDED_H_
#define STEPC_COMPILER_CHECKING_UNROUNDED_H_

#include "dialects/support/host_tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace stepc {

/// A copy for the interpreter with f32 in place of every f16 and bf16, or null if there is none.
mlir::OwningOpRef<mlir::ModuleOp> unroundedCopy(mlir::ModuleOp module);

/// The same elements, in f32 if they are f16 or bf16.
HostTensor unrounded(const HostTensor& tensor);

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECKING_UNROUNDED_H_
