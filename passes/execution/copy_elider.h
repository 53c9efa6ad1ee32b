// Proves single copies needless, and removes them.

#ifndef STEPC_PASSES_EXECUTION_COPY_ELIDER_H_
#define STEPC_PASSES_EXECUTION_COPY_ELIDER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "dialects/exec/access.h"
#include "dialects/exec/layout_index.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"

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

  /// One buffer's events, by their numbers.
  struct Uses {
    llvm::SmallVector<size_t, 4> all;
    exec::LayoutIndex<size_t> reads;
    exec::LayoutIndex<size_t> writes;
  };

  void file(size_t event);
  bool isLocalAlloc(mlir::Value buffer) const;
  /// In order of time.
  llvm::SmallVector<const Event*> eventsOf(mlir::Value buffer) const;
  bool isTouched(const exec::Place& place, int64_t first, int64_t last, bool onlyWrites) const;
  bool canOverwrite(llvm::ArrayRef<const Event*> life, const exec::Place& old,
                    const exec::Place& home) const;
  Obstacle rehome(mlir::Value buffer, const exec::Place& home);

  mlir::Block& block_;
  llvm::DenseMap<mlir::Operation*, int64_t> times_;
  std::vector<Event> events_;
  llvm::DenseMap<mlir::Value, Uses> uses_;
  /// The copies that have come to copy onto themselves, whose events no longer count.
  llvm::DenseSet<mlir::Operation*> idle_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_COPY_ELIDER_H_
