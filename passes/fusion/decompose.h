// Decomposition, for the passes that need primitives.

#ifndef STEPC_PASSES_FUSION_DECOMPOSE_H_
#define STEPC_PASSES_FUSION_DECOMPOSE_H_

#include "dialects/train/step_ops.h"

namespace stepc {

/// Does to one step what the `decompose` pass does.
void decompose(train::StepOp step);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_DECOMPOSE_H_
