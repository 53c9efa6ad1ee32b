// Converts blocked attention to its commands.

#ifndef STEPC_PASSES_EXECUTION_ATTENTION_H_
#define STEPC_PASSES_EXECUTION_ATTENTION_H_

#include "dialects/train/attention_ops.h"
#include "passes/execution/program_builder.h"

namespace stepc {

/// Each copies an operand whose rows are not consecutive elements.
void convertAttention(ProgramBuilder& builder, train::AttentionOp op);
void convertAttention(ProgramBuilder& builder, train::AttentionGradOp op);

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_ATTENTION_H_
