// How a program says that it needs no collectives but its own.

#ifndef STEPC_PASSES_SUPPORT_RANK_MARKS_H_
#define STEPC_PASSES_SUPPORT_RANK_MARKS_H_

#include "llvm/ADT/StringRef.h"

namespace stepc {

/// On a `train.mesh` whose program spells out all that its ranks exchange. Whatever it does not
/// combine is each rank's own.
inline constexpr llvm::StringLiteral kManualMesh = "manual";

}  // namespace stepc

#endif  // STEPC_PASSES_SUPPORT_RANK_MARKS_H_
