// Where a view's elements are.

#ifndef STEPC_DIALECTS_EXEC_PLACE_H_
#define STEPC_DIALECTS_EXEC_PLACE_H_

#include <optional>

#include "dialects/exec/ops.h"
#include "dialects/support/layout.h"

namespace stepc::exec {

/// The bytes that planned buffers and the slots of buckets are aligned to.
inline constexpr int64_t kBufferAlignment = 256;

/// Elements of a buffer, which is a program's argument or the result of any op but `exec.view`.
struct Place {
  mlir::Value buffer;
  Layout layout;

  bool mayOverlap(const Place& other) const {
    return buffer == other.buffer && layout.mayOverlap(other.layout);
  }
  Place broadcastTo(llvm::ArrayRef<int64_t> shape) const {
    return {buffer, layout.broadcastTo(shape)};
  }
  bool operator==(const Place&) const = default;
};

/// Follows a view back to its buffer.
Place placeOf(mlir::Value view);
mlir::Value bufferOf(mlir::Value view);

/// The buffer itself if the place is all of it, and otherwise a new `exec.view`.
mlir::Value buildView(mlir::OpBuilder& builder, mlir::Location location, const Place& place);

/// Whether the elements along the last axis are consecutive.
bool hasDenseRows(const Layout& layout);
/// Whether the last two axes are a matrix that BLAS can take by rows, or by columns.
bool isStoredByRows(const Layout& matrix);
bool isStoredByColumns(const Layout& matrix);
/// Whether a matrix of rank 2 is stored by rows that are aligned as an FP8 product needs.
bool isStoredForFp8(const Layout& matrix);

bool isOneOf(const mlir::OpOperand& operand, mlir::MutableOperandRange operands);

/// Whether the operand's op could work on a view with this layout.
bool acceptsLayout(mlir::OpOperand& operand, const Layout& layout);

/// Whether an input of a launch holds, at every point, the element that `output` is written to.
/// Such an overlap is safe.
bool isReadInPlace(mlir::OpOperand& input, const Place& output);

/// Whether `plan-memory` decides where the buffer is.
bool isInArena(mlir::Value buffer);
/// The byte offset of a buffer in the arena, once it is planned.
std::optional<int64_t> arenaOffset(mlir::Value buffer);
/// The bytes from one slot of a planned buffer to the next, or 0 if it exists once.
int64_t slotStride(mlir::Value buffer);
bool isWritable(mlir::Value buffer);

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_PLACE_H_
