// What `recognize-layers` looks for. Each function changes nothing unless its pattern is there.

#ifndef STEPC_PASSES_RECOGNITION_PATTERNS_H_
#define STEPC_PASSES_RECOGNITION_PATTERNS_H_

#include <optional>

#include "dialects/train/attention_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/step_ops.h"

namespace stepc {

/// `function` is a `tanh` or an `erf`.
void recognizeGelu(mlir::Operation* function);
void recognizeRmsNorm(train::ReduceMeanOp mean);
void recognizeGroupedQueries(train::AttentionOp attention);
void recognizeConstantMasks(train::StepOp step);

/// The op that makes a value, unless a gradient is taken by that value, which must then stay in
/// use.
mlir::Operation* producerOf(mlir::Value value);
template <typename Op>
Op producerOf(mlir::Value value) {
  return llvm::dyn_cast_if_present<Op>(producerOf(value));
}

/// The one number in a float constant, on the same terms.
std::optional<double> numberIn(mlir::Value value);

/// Replaces the last op of a pattern by a new one, whose operands are all that the pattern takes
/// but numbers. It keeps its types if any op of the pattern was to.
void replacePattern(mlir::Operation* last, mlir::Operation* named);

}  // namespace stepc

#endif  // STEPC_PASSES_RECOGNITION_PATTERNS_H_
