// Counter-based random numbers: a key and a position decide each one.

#ifndef STEPC_DIALECTS_TRAIN_RANDOM_OPS_H_
#define STEPC_DIALECTS_TRAIN_RANDOM_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/random_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_RANDOM_OPS_H_
