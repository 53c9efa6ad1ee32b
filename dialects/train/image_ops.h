// The layers of convolutional networks. Their methods are in convolution.cc, pooling.cc and
// batch_norm.cc.

#ifndef STEPC_DIALECTS_TRAIN_IMAGE_OPS_H_
#define STEPC_DIALECTS_TRAIN_IMAGE_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/image_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_IMAGE_OPS_H_
