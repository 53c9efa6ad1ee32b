// What a profile says of a command beside its time.

#ifndef STEPC_COMPILER_COMMAND_SUMMARY_H_
#define STEPC_COMPILER_COMMAND_SUMMARY_H_

#include <string>

#include "compiler/source_positions.h"
#include "mlir/IR/SymbolTable.h"
#include "passes/cost/work.h"

namespace stepc {

struct CommandSummary {
  /// Such as "matmul 64x32x128 NT", or "add+layer_norm 64x32" for a kernel made from those ops.
  std::string label;
  /// For a kernel, `flops` counts the additions that would take as long.
  Work work;
};

CommandSummary summarize(mlir::Operation* command, const SourcePositions& positions,
                         mlir::SymbolTableCollection& symbols);

}  // namespace stepc

#endif  // STEPC_COMPILER_COMMAND_SUMMARY_H_
