// Ops that arrange elements without computing on them.

#ifndef STEPC_DIALECTS_TRAIN_SHAPE_OPS_H_
#define STEPC_DIALECTS_TRAIN_SHAPE_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/shape_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_SHAPE_OPS_H_
