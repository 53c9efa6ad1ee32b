// Reads any program that stepc takes. The format is told by the content, never by the name.

#ifndef STEPC_COMPILER_IMPORTERS_IMPORT_H_
#define STEPC_COMPILER_IMPORTERS_IMPORT_H_

#include <string>

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace stepc {

/// A verified module in stepc's dialects, or null after an error to the context's handlers. `name`
/// is what diagnostics call the text.
mlir::OwningOpRef<mlir::ModuleOp> importProgram(llvm::StringRef text, llvm::StringRef name,
                                                mlir::MLIRContext& context);

// For a tool that runs MLIR's parser itself.

/// Whether the program is for that parser. If it is not, only `importProgram` can read it.
bool isMlir(llvm::StringRef text);

llvm::StringRef dropByteOrderMark(llvm::StringRef text);

/// The text as that parser needs it, with its lines unchanged.
std::string forMlirParser(llvm::StringRef text);

}  // namespace stepc

#endif  // STEPC_COMPILER_IMPORTERS_IMPORT_H_
