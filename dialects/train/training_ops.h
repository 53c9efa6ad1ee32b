// Ops that say what is trained, and how.

#ifndef STEPC_DIALECTS_TRAIN_TRAINING_OPS_H_
#define STEPC_DIALECTS_TRAIN_TRAINING_OPS_H_

#include "dialects/train/dialect.h"
#include "dialects/train/step_ops.h"

#define GET_OP_CLASSES
#include "dialects/train/training_ops.h.inc"

namespace stepc::train {

struct Setting {
  llvm::StringRef name;
  double value;
};

/// Every setting of the op's optimizer, with its default where the op gives none.
llvm::SmallVector<Setting> settingsOf(MinimizeOp op);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_TRAINING_OPS_H_
