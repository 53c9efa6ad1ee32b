// Checks that the ops' verifiers share. Each reports its failure at the op.

#ifndef STEPC_DIALECTS_EXEC_VERIFICATION_H_
#define STEPC_DIALECTS_EXEC_VERIFICATION_H_

#include "mlir/IR/Operation.h"

namespace stepc::exec {

/// The op can work on the layout of each of its operands.
llvm::LogicalResult verifyLayouts(mlir::Operation* op);

/// These operands of one command can be written, and overlap none of its others.
llvm::LogicalResult verifyWritten(const mlir::MutableOperandRange& written);

llvm::LogicalResult verifyOneElementType(mlir::Operation* op, mlir::ValueRange views);

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_VERIFICATION_H_
