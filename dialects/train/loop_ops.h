// Ops about the batch and its micro-batches.

#ifndef STEPC_DIALECTS_TRAIN_LOOP_OPS_H_
#define STEPC_DIALECTS_TRAIN_LOOP_OPS_H_

#include "dialects/train/dialect.h"

#define GET_OP_CLASSES
#include "dialects/train/loop_ops.h.inc"

namespace stepc::train {

inline constexpr int64_t kMaxMicroBatches = 1 << 20;

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_LOOP_OPS_H_
