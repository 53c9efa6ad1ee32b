// More formulas, for the ops' own gradient rules and decompositions.

#ifndef STEPC_DIALECTS_TRAIN_FORMULAS_H_
#define STEPC_DIALECTS_TRAIN_FORMULAS_H_

#include <array>
#include <cstdint>
#include <utility>

#include "dialects/train/expr.h"

namespace stepc::train {

using Values = llvm::SmallVector<mlir::Value>;

/// Wraps values for a structured binding. A null value gives a null Expr.
template <typename... Arguments>
std::array<Expr, sizeof...(Arguments)> exprs(mlir::ImplicitLocOpBuilder& builder,
                                             Arguments... values) {
  return {Expr(builder, values)...};
}

/// Builds and folds an op with one result.
template <typename Op, typename... Arguments>
Expr make(mlir::ImplicitLocOpBuilder& builder, llvm::ArrayRef<int64_t> shape, mlir::Type element,
          Arguments&&... arguments) {
  mlir::Type type = mlir::RankedTensorType::get(shape, element);
  return {builder, builder.createOrFold<Op>(type, std::forward<Arguments>(arguments)...)};
}

/// Builds and folds an op whose result has the type of its first operand.
template <typename Op, typename... Arguments>
Expr apply(Expr input, Arguments&&... arguments) {
  return make<Op>(input.builder(), input.shape(), input.elementType(), input.value(),
                  std::forward<Arguments>(arguments)...);
}

/// A constant of rank 0.
Expr constant(mlir::ImplicitLocOpBuilder& builder, const HostTensor& value);
/// A number of rank 0, with the element type of `like`.
Expr scalarLike(Expr like, double value);
/// A tensor<...xi64> of a rank that counts along one axis, and has size 1 along the others.
Expr countAlong(mlir::ImplicitLocOpBuilder& builder, int64_t rank, int64_t axis, int64_t extent);

Expr operator-(Expr input);
Expr operator-(double lhs, Expr rhs);
Expr operator/(double lhs, Expr rhs);
Expr compare(Comparison comparison, Expr lhs, double rhs);
Expr select(Expr condition, Expr ifTrue, double ifFalse);
Expr select(Expr condition, double ifTrue, Expr ifFalse);
Expr isNaN(Expr input);
Expr isFinite(Expr input);
Expr exp(Expr input);
Expr log(Expr input);
Expr sqrt(Expr input);
Expr rsqrt(Expr input);
Expr pow(Expr base, Expr exponent);

/// The type that named ops compute in: f32 for f16 and bf16, and otherwise the type itself.
mlir::Type widened(mlir::Type element);
/// A null Expr stays null.
Expr widen(Expr input);
/// `exprs`, each widened.
template <typename... Arguments>
std::array<Expr, sizeof...(Arguments)> widenedExprs(mlir::ImplicitLocOpBuilder& builder,
                                                    Arguments... values) {
  return {widen(Expr(builder, values))...};
}
/// Casts to the element type of `like`.
Expr castLike(Expr input, mlir::Value like);

/// Merges all axes but the last into one.
Expr flattenRows(Expr input);
/// Swaps the last two axes.
Expr transposeMatrices(Expr input);
Expr concat(llvm::ArrayRef<Expr> inputs, int64_t axis);
/// Gives `extent` positions along the axis, with `padding` where the input is not.
Expr pad(Expr input, Expr padding, int64_t axis, int64_t start, int64_t extent, int64_t step = 1);
Expr gather(Expr input, Expr indices, int64_t axis);
Expr scatter(ScatterMode mode, Expr input, Expr indices, Expr updates, int64_t axis);
Expr matmul(Expr lhs, Expr rhs, Expr addend = {});
/// The same, but the result and the addend are `widened`.
Expr wideMatmul(Expr lhs, Expr rhs, Expr addend = {});

/// Each keeps the axes, with size 1.
Expr sum(Expr input, llvm::ArrayRef<int64_t> axes);
Expr mean(Expr input, llvm::ArrayRef<int64_t> axes);
/// Undoes a broadcast from `shape` by summing.
Expr sumTo(Expr input, llvm::ArrayRef<int64_t> shape);

/// What `train.dropout` decomposes to.
Expr dropout(Expr input, Expr key, double probability);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_FORMULAS_H_
