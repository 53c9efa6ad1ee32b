// Choosing cuts that give the stages equal work.

#ifndef STEPC_PASSES_STAGES_BALANCE_H_
#define STEPC_PASSES_STAGES_BALANCE_H_

#include <cstdint>

#include "llvm/ADT/SmallVector.h"
#include "passes/cost/link_profile.h"
#include "passes/stages/forward_graph.h"

namespace stepc {

/// For each stage but the first, the position in the trunk of its first op.
using Cuts = llvm::SmallVector<int64_t>;

/// The positions of the trunk ops that take a weight.
llvm::SmallVector<int64_t> layersOf(const ForwardGraph& graph);

/// Gives every stage a layer, so there must be that many.
Cuts balanceStages(const ForwardGraph& graph, int64_t stages, int64_t microBatches,
                   const LinkProfile& profile);

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_BALANCE_H_
