// Ops that use values as indices.

#ifndef STEPC_DIALECTS_TRAIN_INDEXING_OPS_H_
#define STEPC_DIALECTS_TRAIN_INDEXING_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/indexing_ops.h.inc"

#endif  // STEPC_DIALECTS_TRAIN_INDEXING_OPS_H_
