// Formulas that build train ops, for gradient rules, decompositions and passes.

#ifndef STEPC_DIALECTS_TRAIN_EXPR_H_
#define STEPC_DIALECTS_TRAIN_EXPR_H_

#include <cstdint>

#include "dialects/train/dialect.h"

namespace stepc::train {

/// A tensor, with the builder that operations on it add their ops to. Operands broadcast, and a
/// number takes the element type of the other operand. Each op is folded as it is made.
class Expr {
 public:
  Expr() = default;
  Expr(mlir::ImplicitLocOpBuilder& builder, mlir::Value value)
      : builder_(&builder), value_(value) {}

  operator mlir::Value() const { return value_; }
  explicit operator bool() const { return value_ != nullptr; }
  mlir::Value value() const { return value_; }
  mlir::ImplicitLocOpBuilder& builder() const { return *builder_; }

  llvm::ArrayRef<int64_t> shape() const { return shapeOf(value_); }
  int64_t rank() const { return std::ssize(shape()); }
  mlir::Type elementType() const { return mlir::getElementTypeOrSelf(value_); }

 private:
  mlir::ImplicitLocOpBuilder* builder_ = nullptr;
  mlir::Value value_;
};

/// A tensor whose elements are all `value`.
Expr full(mlir::ImplicitLocOpBuilder& builder, llvm::ArrayRef<int64_t> shape, mlir::Type element,
          double value);
/// A tensor<i64>, exactly.
Expr integer(mlir::ImplicitLocOpBuilder& builder, int64_t value);
Expr iota(mlir::ImplicitLocOpBuilder& builder, llvm::ArrayRef<int64_t> shape);

Expr operator+(Expr lhs, Expr rhs);
Expr operator-(Expr lhs, Expr rhs);
Expr operator*(Expr lhs, Expr rhs);
Expr operator/(Expr lhs, Expr rhs);
Expr operator+(Expr lhs, double rhs);
Expr operator-(Expr lhs, double rhs);
Expr operator*(Expr lhs, double rhs);
Expr operator/(Expr lhs, double rhs);
Expr operator&(Expr lhs, Expr rhs);
Expr operator|(Expr lhs, Expr rhs);
Expr max(Expr lhs, Expr rhs);
Expr min(Expr lhs, Expr rhs);
Expr compare(Comparison comparison, Expr lhs, Expr rhs);
Expr select(Expr condition, Expr ifTrue, Expr ifFalse);
Expr cast(Expr input, mlir::Type element);

Expr reshape(Expr input, llvm::ArrayRef<int64_t> shape);
Expr broadcast(Expr input, llvm::ArrayRef<int64_t> shape);
Expr slice(Expr input, int64_t axis, int64_t start, int64_t extent, int64_t step = 1);

/// Keeps the axes, with size 1.
Expr reduce(Reduction reduction, Expr input, llvm::ArrayRef<int64_t> axes);
/// Gives a tensor of rank 0.
Expr reduceAll(Reduction reduction, Expr input);

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_EXPR_H_
