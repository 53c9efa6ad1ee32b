// Ops that combine the elements along axes.

#ifndef STEPC_DIALECTS_TRAIN_REDUCTION_OPS_H_
#define STEPC_DIALECTS_TRAIN_REDUCTION_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/reduction_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_REDUCTION_OPS_H_
