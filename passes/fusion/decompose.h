// Decomposition, for the passes that need primitives.

#ifndef STEPC_PASSES_FUSION_DECOMPOSE_H_
#define STEPC_PASSES_FUSION_DECOMPOSE_H_

#include "dialects/train/step_ops.h"

namespace stepc {

/// The step's first `train.grad` or `train.minimize`, or null. Until it is gone, an op may not be
/// replaced by others that have another gradient, as the primitives of train.stop_gradient do.
mlir::Operation* findGradientRequest(train::StepOp step);

/// Does to one step what the `decompose` pass does, but shares nothing in a step that is decomposed
/// already: there a value may be computed twice on purpose.
void decompose(train::StepOp step);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_DECOMPOSE_H_
