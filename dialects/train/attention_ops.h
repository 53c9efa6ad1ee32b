// Attention, which stays one op in each direction until decomposition.

#ifndef STEPC_DIALECTS_TRAIN_ATTENTION_OPS_H_
#define STEPC_DIALECTS_TRAIN_ATTENTION_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/attention_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_ATTENTION_OPS_H_
