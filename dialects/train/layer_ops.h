// Matrix products, and the layers of a network.

#ifndef STEPC_DIALECTS_TRAIN_LAYER_OPS_H_
#define STEPC_DIALECTS_TRAIN_LAYER_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/layer_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_LAYER_OPS_H_
