// Primitives that apply a scalar function at every point.

#ifndef STEPC_DIALECTS_TRAIN_ELEMENTWISE_OPS_H_
#define STEPC_DIALECTS_TRAIN_ELEMENTWISE_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/elementwise_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_ELEMENTWISE_OPS_H_
