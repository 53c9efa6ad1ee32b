// Writing a choice of cuts into the forward program.

#ifndef STEPC_PASSES_STAGES_BOUNDARIES_H_
#define STEPC_PASSES_STAGES_BOUNDARIES_H_

#include "dialects/train/step_ops.h"
#include "passes/stages/balance.h"
#include "passes/stages/forward_graph.h"

namespace stepc {

/// Adds the boundaries and variables that `assign-stages` describes. The graph is stale afterwards.
void insertBoundaries(train::StepOp step, const ForwardGraph& graph, const Cuts& cuts);

}  // namespace stepc

#endif  // STEPC_PASSES_STAGES_BOUNDARIES_H_
