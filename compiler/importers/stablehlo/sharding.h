// Programs for several ranks. Outside an `sdy.manual_computation`, which is what `shard_map` and
// `pmap` become, every rank computes whole tensors; inside, it has its part of each.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_H_

#include "compiler/importers/stablehlo/rules.h"
#include "dialects/train/step_ops.h"

namespace stepc::stablehlo {

/// Adds the `train.mesh` that the rules here and of the collectives need, unless there is one rank.
mlir::LogicalResult declareMesh(mlir::ModuleOp module);

void addShardingRules(Rules& rules);

/// Has a converted step take only this rank's rows of the inputs and states that it splits along
/// the data axis, and not gather what it splits again.
void keepOwnRows(train::StepOp step);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SHARDING_H_
