// Ops that involve the other ranks.

#ifndef STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_
#define STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/collective_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_COLLECTIVE_OPS_H_
