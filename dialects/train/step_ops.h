// The structure of a program: its ranks, its state and its steps.

#ifndef STEPC_DIALECTS_TRAIN_STEP_OPS_H_
#define STEPC_DIALECTS_TRAIN_STEP_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/step_ops.h.inc"

namespace stepc::train {

/// The mesh axis that the batch is split along.
inline constexpr llvm::StringLiteral kDataAxis = "data";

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

/// Fails with an error at `op` unless `name` is a state with the shape and elements of `type`.
llvm::LogicalResult verifyStateUse(mlir::Operation* op, mlir::FlatSymbolRefAttr name,
                                   mlir::ShapedType type, mlir::SymbolTableCollection& symbols);

/// Fails with an error at `op` unless `names` holds a distinct name for each argument.
llvm::LogicalResult verifyInputNames(mlir::Operation* op, mlir::ArrayAttr names, mlir::Block& body);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_STEP_OPS_H_
