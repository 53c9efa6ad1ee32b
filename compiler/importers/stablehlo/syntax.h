// Lets MLIR's parser read StableHLO's generic form without the StableHLO library.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SYNTAX_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SYNTAX_H_

#include <string>

#include "llvm/ADT/StringRef.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Location.h"

namespace stepc::stablehlo {

/// Adds `func`, and stand-ins that take any op, type and attribute of StableHLO and its companions.
void registerSourceDialects(mlir::DialectRegistry& registry);

/// Newer versions of MLIR write each boolean of a hexadecimal constant as a byte, where this one
/// reads a bit. Rewrites such constants, and keeps everything else in its line and column.
void packBooleans(std::string& text);

/// Whether this is StableHLO as MLIR's bytecode, be it a portable artifact or not.
bool isStablehloBytecode(llvm::StringRef bytes);
/// Reports that only text is read, and how to get it.
void reportVersioned(mlir::Location location);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SYNTAX_H_
