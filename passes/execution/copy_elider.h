// Proves single copies needless, and removes them.

#ifndef STEPC_PASSES_EXECUTION_COPY_ELIDER_H_
#define STEPC_PASSES_EXECUTION_COPY_ELIDER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/exec/access.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

/// Works on the commands of one block, which nothing else may change meanwhile, before its memory
/// is planned. A buffer from outside the block is taken to be in use both before and after it.
class CopyElider {
 public:
  /// Why a copy has to stay, as a clause about its source.
  using Obstacle = std::optional<llvm::StringRef>;

  explicit CopyElider(mlir::Block& block);
  /// Erases the copies that have become idle, and the buffers and views that nothing uses any more.
  ~CopyElider();

  /// Has the commands that use the source's buffer use the destination instead.
  Obstacle produceInDestination(exec::CopyOp copy);
  /// Has the commands that use the destination's buffer use the source instead.
  Obstacle consumeFromSource(exec::CopyOp copy);

 private:
  struct Event {
    int64_t time;
    mlir::Operation* op;
    exec::Access access;
  };

  bool isLocalAlloc(mlir::Value buffer) const;
  llvm::ArrayRef<Event> eventsBetween(mlir::Value buffer, int64_t first, int64_t last) const;
  bool isTouched(const exec::Place& place, int64_t first, int64_t last, bool onlyWrites) const;
  bool canOverwrite(const Event& first, const exec::Place& old, const exec::Place& home) const;
  Obstacle rehome(mlir::Value buffer, const exec::Place& home);

  mlir::Block& block_;
  llvm::DenseMap<mlir::Operation*, int64_t> times_;
  /// Each buffer's accesses, in order of time.
  llvm::DenseMap<mlir::Value, std::vector<Event>> events_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_COPY_ELIDER_H_
