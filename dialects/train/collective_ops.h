// Ops that involve the other ranks.

#ifndef STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_
#define STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/collective_ops.h.inc"

namespace stepc::train {

/// The piece that `train.shard` gives to the rank at `index` of `ranks`.
HostTensor pieceOf(const HostTensor& whole, int64_t index, int64_t ranks);

/// The tensor that has these pieces, one for each rank.
HostTensor joinPieces(llvm::ArrayRef<HostTensor> pieces, llvm::ArrayRef<int64_t> shape);

// Checks that `exec` shares. Each reports its failure at `op`.

/// There are as many pieces as wholes, at least one, and each is a piece of its whole along the
/// axis. All have one element type.
llvm::LogicalResult verifyPieces(mlir::Operation* op, mlir::ValueRange wholes,
                                 mlir::ValueRange pieces, llvm::StringRef axis);

/// The peer is a position along the axis.
llvm::LogicalResult verifyPeer(mlir::Operation* op, int64_t peer, llvm::StringRef axis);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_
