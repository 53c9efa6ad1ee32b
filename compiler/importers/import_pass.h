// The importers' part in a tool that runs MLIR's parser and pass manager itself.

#ifndef STEPC_COMPILER_IMPORTERS_IMPORT_PASS_H_
#define STEPC_COMPILER_IMPORTERS_IMPORT_PASS_H_

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

namespace stepc {

/// If the text may hold StableHLO, lets the parser read it, and has each module converted before
/// the user's passes run.
void importBeforePasses(llvm::StringRef text, mlir::DialectRegistry& registry,
                        mlir::MlirOptMainConfig& config);

}  // namespace stepc

#endif  // STEPC_COMPILER_IMPORTERS_IMPORT_PASS_H_
