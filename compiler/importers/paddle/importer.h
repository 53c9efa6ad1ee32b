// Turns a forward program that Paddle 3 has saved as JSON into a training step.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_IMPORTER_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_IMPORTER_H_

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace stepc::paddle {

/// A verified module whose step minimizes the program's first output with AdamW, or null after an
/// error to the context's handlers. The text's nesting must have been screened.
mlir::OwningOpRef<mlir::ModuleOp> importJson(llvm::StringRef text, llvm::StringRef name,
                                             mlir::MLIRContext& context);

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_IMPORTER_H_
