// Ops that say where a pipeline is cut.

#ifndef STEPC_DIALECTS_TRAIN_STAGE_OPS_H_
#define STEPC_DIALECTS_TRAIN_STAGE_OPS_H_

#include <cstdint>

#include "dialects/train/dialect.h"
#include "dialects/train/step_ops.h"

#define GET_OP_CLASSES
#include "dialects/train/stage_ops.h.inc"

namespace stepc::train {

/// `{held_by = array<i64: 0, 3>}` on a state names the stages that should hold it.
inline constexpr llvm::StringLiteral kHeldByMark = "held_by";

/// The number of stages in the mesh of the module that is or holds `op`.
inline int64_t stageCount(mlir::Operation* op) { return axisSize(op, kStageAxis).value_or(1); }

/// Empty for a state without that mark.
llvm::ArrayRef<int64_t> wantedHolders(StateOp state);

/// Fails with an error unless the state's mark, if any, lists stages below `count` in rising order.
llvm::LogicalResult verifyWantedHolders(StateOp state, int64_t count);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_STAGE_OPS_H_
