// The meaning of `train.grad`, which owes nothing to any gradient rule.

#ifndef STEPC_INTERPRETER_FINITE_DIFFERENCES_H_
#define STEPC_INTERPRETER_FINITE_DIFFERENCES_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dialects/train/training_ops.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc::interpreter {

using Values = llvm::DenseMap<mlir::Value, HostTensor>;

/// Why finite differences would be wrong, or too slow on that many ranks.
std::optional<std::string> whyNoFiniteDifferences(train::GradOp grad, int64_t ranks);

/// Central differences, given every earlier value. What has no gradient by definition is held
/// fixed: integers, booleans, the result of `stop_gradient` and an embedding's padding row.
std::vector<HostTensor> finiteDifferences(train::GradOp grad, const Values& values,
                                          const train::EvaluationContext& context);

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_FINITE_DIFFERENCES_H_
