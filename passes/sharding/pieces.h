// Builds the pieces of tensors, and what is computed from pieces.

#ifndef STEPC_PASSES_SHARDING_PIECES_H_
#define STEPC_PASSES_SHARDING_PIECES_H_

#include <cstdint>

#include "dialects/train/expr.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc {

/// It leaves the ops on whole tensors as they are, to be erased once nothing uses them. Calls must
/// come in the order of the block, since a piece is built once, where it is first needed.
class PieceBuilder {
 public:
  PieceBuilder(mlir::ImplicitLocOpBuilder& builder, int64_t ranks)
      : builder_(builder), ranks_(ranks) {}

  mlir::RankedTensorType typeOf(mlir::Value whole) const;
  void record(mlir::Value whole, mlir::Value piece) { pieces_[whole] = piece; }

  /// The recorded piece, or else one that is cut from the whole, which must be replicated.
  mlir::Value pieceOf(mlir::Value whole) { return pieceOf(whole, kMaxRecomputed); }

  /// Records the pieces of an elementwise op's results, and replaces its scalar results.
  void computeOnPieces(mlir::Operation* op) { computeOnPieces(op, kMaxRecomputed); }

  /// What a reduction to a scalar gives, from the pieces of the operands that `isSharded`, and an
  /// allreduce.
  mlir::Value reduce(mlir::Operation* op, llvm::function_ref<bool(mlir::Value)> isSharded);

 private:
  /// How far back the elementwise ops before a cut are moved after it, such as a weight's decay.
  static constexpr int kMaxRecomputed = 16;

  mlir::Value pieceOf(mlir::Value whole, int depth);
  mlir::Value cut(mlir::Value whole);
  void computeOnPieces(mlir::Operation* op, int depth);
  train::Expr withPadding(mlir::Value whole, train::Reduction reduction);
  train::Expr globalNorm(mlir::Operation* op, llvm::function_ref<bool(mlir::Value)> isSharded);

  mlir::ImplicitLocOpBuilder& builder_;
  int64_t ranks_;
  llvm::DenseMap<mlir::Value, mlir::Value> pieces_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_SHARDING_PIECES_H_
