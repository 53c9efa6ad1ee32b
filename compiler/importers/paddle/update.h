// The optimizer of `stepc.paddle`, which has more options than `train.minimize`.

#ifndef STEPC_COMPILER_IMPORTERS_PADDLE_UPDATE_H_
#define STEPC_COMPILER_IMPORTERS_PADDLE_UPDATE_H_

#include "dialects/train/step_ops.h"

namespace stepc::paddle {

/// `text` is a module in the train dialect whose step takes the loss, which is the first result of
/// `step`. Its ops and results are added to those of `step`, and its states replace those of the
/// same names. A read of a state that `step` reads becomes that read, so it has a gradient.
llvm::LogicalResult appendUpdate(train::StepOp step, llvm::StringRef text);

}  // namespace stepc::paddle

#endif  // STEPC_COMPILER_IMPORTERS_PADDLE_UPDATE_H_
