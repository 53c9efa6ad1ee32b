// Refuses text that MLIR's or LLVM's parsers must not be given. They recurse and allocate as far as
// a text asks, so a few kilobytes could overflow the stack or exhaust memory.
// docs/limits.md lists the limits.

#ifndef STEPC_DIALECTS_TEXT_SCREENING_H_
#define STEPC_DIALECTS_TEXT_SCREENING_H_

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/LogicalResult.h"

namespace mlir {
class MLIRContext;
}

namespace stepc {

/// Takes MLIR or JSON, in one pass. The error starts with a line and a column, if it has a place.
llvm::Error screenText(llvm::StringRef text);

/// The same, but the error is a diagnostic at its place in the file `name`.
llvm::LogicalResult screenText(llvm::StringRef text, llvm::StringRef name,
                               mlir::MLIRContext* context);

}  // namespace stepc

#endif  // STEPC_DIALECTS_TEXT_SCREENING_H_
