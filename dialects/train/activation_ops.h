// Named activation functions.

#ifndef STEPC_DIALECTS_TRAIN_ACTIVATION_OPS_H_
#define STEPC_DIALECTS_TRAIN_ACTIVATION_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/activation_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_ACTIVATION_OPS_H_
