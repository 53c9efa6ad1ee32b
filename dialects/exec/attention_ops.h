// Attention as one command in each direction.

#ifndef STEPC_DIALECTS_EXEC_ATTENTION_OPS_H_
#define STEPC_DIALECTS_EXEC_ATTENTION_OPS_H_

#include "dialects/exec/ops.h"

#define GET_OP_CLASSES
#include "dialects/exec/attention_ops.h.inc"

#endif  // STEPC_DIALECTS_EXEC_ATTENTION_OPS_H_
