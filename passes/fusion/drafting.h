// Turns one op, and the expression that feeds it, into a draft of a kernel.

#ifndef STEPC_PASSES_FUSION_DRAFTING_H_
#define STEPC_PASSES_FUSION_DRAFTING_H_

#include "passes/fusion/inlining.h"
#include "passes/fusion/kernel_draft.h"

namespace stepc {

/// Drafts a kernel for the fusible op `root`, whose result is not empty. It computes the `inlined`
/// values that it needs wherever an index map can reach their operands, and loads the rest.
KernelDraft draftKernel(mlir::Operation* root, const Recipes& inlined);

}  // namespace stepc

#endif  // STEPC_PASSES_FUSION_DRAFTING_H_
