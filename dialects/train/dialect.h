// The train dialect with its attributes, types and op interfaces. Each family of ops has a header
// of its own; most passes need only the interfaces.

#ifndef STEPC_DIALECTS_TRAIN_DIALECT_H_
#define STEPC_DIALECTS_TRAIN_DIALECT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/support/host_tensor.h"
#include "dialects/support/layout.h"
#include "dialects/support/limits.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace stepc::train {

/// What an op's reference semantics may depend on beside its operands.
struct EvaluationContext {
  /// The position of the rank being evaluated along a mesh axis.
  llvm::function_ref<int64_t(llvm::StringRef axis)> axisIndex;
};

/// Indices that must lie in [0, extent), unless they equal `ignored`.
struct IndexUse {
  mlir::Value indices;
  int64_t extent;
  std::optional<int64_t> ignored;
  /// What the user would call one of them, such as "token" or "label".
  llvm::StringRef noun;
};

}  // namespace stepc::train

// clang-format off
#include "dialects/train/dialect.h.inc"
#include "dialects/train/enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/train/attributes.h.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/train/types.h.inc"
#include "dialects/train/interfaces.h.inc"
// clang-format on

#endif  // STEPC_DIALECTS_TRAIN_DIALECT_H_
