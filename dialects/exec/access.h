// What each command reads and writes.

#ifndef STEPC_DIALECTS_EXEC_ACCESS_H_
#define STEPC_DIALECTS_EXEC_ACCESS_H_

#include <cstddef>

#include "dialects/exec/layout_index.h"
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

/// The accesses of commands that are numbered in order. It forgets an access that a later write
/// covers, since whatever must follow that access must follow the write too.
class AccessHistory {
 public:
  /// Gives the earlier commands that this one conflicts with, in rising order.
  llvm::SmallVector<size_t> add(size_t command, llvm::ArrayRef<Access> accesses);
  /// The same, for a command that is not recorded.
  llvm::SmallVector<size_t> conflictsOf(llvm::ArrayRef<Access> accesses) const;

 private:
  struct Commands {
    LayoutIndex<size_t> readers;
    LayoutIndex<size_t> writers;
  };

  llvm::DenseMap<mlir::Value, Commands> byBuffer_;
};

/// The views that a command's kernel takes. A group's are those of each of its launches in turn.
llvm::SmallVector<mlir::Value> launchOperands(mlir::Operation* command);

/// The stretches of a bucket between its slots.
llvm::SmallVector<Place, 4> gapsOf(CoalesceTensorOp bucket);

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_ACCESS_H_
