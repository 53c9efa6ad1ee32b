// What each command reads and writes.

#ifndef STEPC_DIALECTS_EXEC_ACCESS_H_
#define STEPC_DIALECTS_EXEC_ACCESS_H_

#include <utility>
#include <vector>

#include "dialects/exec/place.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace stepc::exec {

struct Access {
  Place place;
  bool writes;

  /// Whether the order of the two matters.
  bool conflictsWith(const Access& other) const {
    return (writes || other.writes) && place.mayOverlap(other.place);
  }
};

/// Reads come before writes, and a view that is updated has one of each. An `exec.wait` has the
/// accesses of its transfer, which ends there. A loop has its body's accesses to buffers from
/// outside, in order, where a piece stands for its whole source. A `coalesce_tensor` writes its
/// gaps, and the slots that it copies into. A group has its launches' accesses.
llvm::SmallVector<Access, 4> accessesOf(mlir::Operation* op);

/// The accesses of commands that are numbered in order.
class AccessHistory {
 public:
  /// Gives the earlier commands that this one conflicts with, in rising order.
  llvm::SmallVector<size_t> add(size_t command, llvm::ArrayRef<Access> accesses);

 private:
  using Events = std::vector<std::pair<size_t, Layout>>;

  llvm::DenseMap<mlir::Value, Events> reads_;
  llvm::DenseMap<mlir::Value, Events> writes_;
};

/// The views that a command's kernel takes. A group's are those of each of its launches in turn.
llvm::SmallVector<mlir::Value> launchOperands(mlir::Operation* command);

/// The stretches of a bucket between its slots.
llvm::SmallVector<Place, 4> gapsOf(CoalesceTensorOp bucket);

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_ACCESS_H_
