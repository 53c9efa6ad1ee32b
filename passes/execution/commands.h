// The commands of a block: what orders them, and how long their buffers live.

#ifndef STEPC_PASSES_EXECUTION_COMMANDS_H_
#define STEPC_PASSES_EXECUTION_COMMANDS_H_

#include <vector>

#include "dialects/exec/access.h"
#include "llvm/ADT/MapVector.h"

namespace stepc {

/// Any op but one that only names memory. Commands refer to each other by their place in the list.
struct Command {
  mlir::Operation* op;
  llvm::SmallVector<exec::Access, 4> accesses;
  /// Those that must come before it and after it, each in rising order.
  llvm::SmallVector<size_t> earlier = {};
  llvm::SmallVector<size_t> later = {};
};

/// Beside what memory demands, nothing may cross a turn, transfers between stages start in their
/// order, and none of those is awaited before an earlier one has started.
std::vector<Command> commandsOf(mlir::Block& block);

/// The same ops, without the work of ordering them.
std::vector<mlir::Operation*> commandOrderOf(mlir::Block& block);

/// Puts all the commands of a block in a new order. Each op that only names memory goes just before
/// its first user.
void reorderCommands(mlir::Block& block, llvm::ArrayRef<mlir::Operation*> order);

/// The first and the last op of its block that touch a buffer.
struct Life {
  mlir::Operation* first;
  mlir::Operation* last;
};

/// For the buffers that the block declares in the arena, but empty ones, in order of birth.
llvm::MapVector<mlir::Value, Life> livesOf(mlir::Block& block);

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_COMMANDS_H_
