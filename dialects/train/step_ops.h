// The structure of a program: its ranks, its state and its steps.

#ifndef STEPC_DIALECTS_TRAIN_STEP_OPS_H_
#define STEPC_DIALECTS_TRAIN_STEP_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/step_ops.h.inc"

namespace stepc::train {

/// The mesh axis that the batch is split along.
inline constexpr llvm::StringLiteral kDataAxis = "data";
/// The mesh axis that a pipeline's stages are arranged along.
inline constexpr llvm::StringLiteral kStageAxis = "stage";

/// The elements in each rank's piece of a tensor: see `train.shard`.
inline int64_t pieceSize(int64_t elements, int64_t ranks) { return (elements + ranks - 1) / ranks; }
mlir::RankedTensorType pieceType(mlir::ShapedType whole, int64_t ranks);

struct MeshAxis {
  llvm::StringRef name;
  int64_t size;
};

/// The mesh of the module that is or holds `op`. It ends with the data axis if that is not
/// declared.
llvm::SmallVector<MeshAxis> meshOf(mlir::Operation* op);

/// The number of ranks along an axis of that mesh, if it has the axis.
std::optional<int64_t> axisSize(mlir::Operation* op, llvm::StringRef axis);

/// Fails with an error at `op` unless the mesh has the axis.
llvm::LogicalResult verifyMeshAxis(mlir::Operation* op, llvm::StringRef axis);

/// Fails with an error at `op` unless the stage, if there is one, is a position in the mesh.
llvm::LogicalResult verifyStage(mlir::Operation* op, std::optional<int64_t> stage);

/// Fails with an error at `op` unless `name` is a state, and what a rank holds of it has the shape
/// and elements of `type`.
llvm::LogicalResult verifyStateUse(mlir::Operation* op, mlir::FlatSymbolRefAttr name,
                                   mlir::ShapedType type, mlir::SymbolTableCollection& symbols);

/// Fails with an error at `op` unless `names` holds a distinct name for each argument.
llvm::LogicalResult verifyInputNames(mlir::Operation* op, mlir::ArrayAttr names, mlir::Block& body);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_STEP_OPS_H_
