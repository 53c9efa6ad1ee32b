// The loop over micro-batches.

#ifndef STEPC_DIALECTS_TRAIN_LOOP_OPS_H_
#define STEPC_DIALECTS_TRAIN_LOOP_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/loop_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_LOOP_OPS_H_
