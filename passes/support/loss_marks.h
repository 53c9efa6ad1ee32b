// What the passes tell the report about the loss.

#ifndef STEPC_PASSES_SUPPORT_LOSS_MARKS_H_
#define STEPC_PASSES_SUPPORT_LOSS_MARKS_H_

#include "llvm/ADT/StringRef.h"

namespace stepc {

/// On a module whose loss `weigh-loss` could not make equal to the whole batch's.
inline constexpr llvm::StringLiteral kLossIsAveraged = "train.loss_is_averaged";

}  // namespace stepc

#endif  // STEPC_PASSES_SUPPORT_LOSS_MARKS_H_
