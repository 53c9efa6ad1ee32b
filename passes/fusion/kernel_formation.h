// Replaces the fusible ops of a step by kernels.

#ifndef STEPC_PASSES_FUSION_KERNEL_FORMATION_H_
#define STEPC_PASSES_FUSION_KERNEL_FORMATION_H_

#include "dialects/train/step_ops.h"

namespace stepc {

enum class Fusion { None, Greedy };

/// Without fusion each op gets a kernel of its own.
void formKernels(train::StepOp step, Fusion fusion);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_KERNEL_FORMATION_H_
