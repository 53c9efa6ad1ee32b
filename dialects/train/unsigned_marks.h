// How a module says which of its tensors the caller is to see as unsigned.

#ifndef STEPC_DIALECTS_TRAIN_UNSIGNED_MARKS_H_
#define STEPC_DIALECTS_TRAIN_UNSIGNED_MARKS_H_

#include "llvm/ADT/StringRef.h"

namespace stepc::train {

/// An attribute of the module, such as `["key", "0", @count]`: inputs and results by their names,
/// and states by their symbols. It changes what the artifact says of them, and no op's meaning.
inline constexpr llvm::StringLiteral kUnsignedAttribute = "train.unsigned";

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_UNSIGNED_MARKS_H_
