// The dimension numbers of a gather or a scatter, brought down to indices along one axis.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_WINDOWS_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_WINDOWS_H_

#include <cstdint>

#include "compiler/importers/stablehlo/source_op.h"

namespace stepc::stablehlo {

/// Windows into an operand, one for each vector of indices. The members have the names that the
/// specification gives a gather's.
struct WindowNumbers {
  /// Whether they fit the shapes. `sliceSizes` is not looked at.
  bool fit(llvm::ArrayRef<int64_t> operand, llvm::ArrayRef<int64_t> indices) const;
  /// The operand's axes that `offsetDims` stand for.
  Shape windowAxes(int64_t operandRank) const;

  Shape offsetDims;
  Shape collapsedSliceDims;
  Shape operandBatchingDims;
  Shape startIndicesBatchingDims;
  Shape startIndexMap;
  /// A list of one.
  Shape indexVectorDim = {0};
  Shape sliceSizes;
};

/// The *table* is the operand, with the axes along which windows differ merged into one. The
/// *slots* are the elements of all the windows, in the shape that `train.gather` picks from the
/// table along that axis. Whole rows thus stay rows, and need one index each.
class Windows {
 public:
  enum class OutOfRange { kMovesWindow, kDropsElement };

  /// The numbers must fit, with sizes from 1 to the operand's extents. The indices are i64.
  Windows(WindowNumbers numbers, llvm::ArrayRef<int64_t> operand, Expr indices, OutOfRange policy);

  /// That of a gather's result, or of a scatter's updates. What follows needs it within the limits.
  llvm::ArrayRef<int64_t> shape() const { return shape_; }
  int64_t axis() const { return axis_; }

  Expr toTable(Expr operand) const;
  Expr fromTable(Expr table) const;
  /// The input has the rank of `shape()`, and broadcasts to it.
  Expr toSlots(Expr input) const;
  Expr fromSlots(Expr slots) const;

  struct Positions {
    /// Along the table's axis, and always in range.
    Expr indices;
    /// False for an element that is dropped.
    Expr isInside;
  };
  Positions positions() const;

 private:
  void placeAxes();
  /// The elements' positions along one of the operand's axes.
  Expr coordinate(int64_t operandAxis) const;

  WindowNumbers numbers_;
  Shape operand_;
  /// With the vectors along the last axis.
  Expr indices_;
  OutOfRange policy_;
  Shape shape_;
  /// The axes of `shape_` that count windows.
  Shape batchAxes_;
  /// The axis of `shape_` that runs along each of the operand's, or -1.
  Shape runsAlong_;
  /// The operand's axes that are merged, and the others.
  Shape merged_;
  Shape kept_;
  int64_t axis_ = 0;
  /// The axes of `shape_` that make up the slots' axis.
  Shape slotAxes_;
  /// The operand's axes in the table's order, and those of `shape_` in the slots'.
  Shape tableOrder_;
  Shape slotOrder_;
};

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_WINDOWS_H_
