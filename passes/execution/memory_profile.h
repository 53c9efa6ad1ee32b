// How much of the arena is live at each command of a block.

#ifndef STEPC_PASSES_EXECUTION_MEMORY_PROFILE_H_
#define STEPC_PASSES_EXECUTION_MEMORY_PROFILE_H_

#include <cstdint>

#include "passes/execution/commands.h"
#include "passes/execution/levels.h"

namespace stepc {

/// Counts the bytes of the block's own buffers, and at a loop the most that its body has live.
class MemoryProfile {
 public:
  MemoryProfile(mlir::Block& block, llvm::ArrayRef<Command> commands);

  int64_t peak() const;

  /// Notes that a command will run at the time of an earlier one, unless more than `limit` bytes
  /// would then be live in between.
  bool tryToAdvance(size_t command, size_t time, int64_t limit);

  /// The most that would be live if the commands from `first` on ran in turns, each at the one that
  /// `turns` gives it, and together with the others of that turn.
  int64_t peakInTurns(size_t first, llvm::ArrayRef<size_t> turns) const;

 private:
  struct Span {
    size_t first;
    size_t last;
  };

  llvm::ArrayRef<Command> commands_;
  llvm::DenseMap<mlir::Value, Span> spans_;
  Levels live_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_MEMORY_PROFILE_H_
