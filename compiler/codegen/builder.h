// Shorthands for building arithmetic on scalars and vectors alike.

#ifndef STEPC_COMPILER_CODEGEN_BUILDER_H_
#define STEPC_COMPILER_CODEGEN_BUILDER_H_

#include <cstdint>

#include "dialects/train/dialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace stepc::codegen {

/// The type that arithmetic on an element is done in: f32 for any narrower float.
mlir::Type arithmeticType(mlir::Type elementType);
/// A scalar has one lane, and nothing else has.
int64_t lanesOf(mlir::Value value);
mlir::Type withLanes(mlir::Type elementType, int64_t lanes);
/// Another element type, in as many lanes as `value` has.
mlir::Type like(mlir::Value value, mlir::Type elementType);

class Builder : public mlir::ImplicitLocOpBuilder {
 public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  /// The same constant in each lane.
  mlir::Value real(mlir::Type type, double value);
  mlir::Value integer(mlir::Type type, int64_t value);

  /// Coordinates and offsets are i64, unless they are known to fit in fewer bits.
  void setIndexWidth(unsigned bits) { indexWidth_ = bits; }
  mlir::Value index(int64_t value) { return integer(getIntegerType(indexWidth_), value); }
  mlir::Value toIndex(mlir::Value value) { return resize(value, getIntegerType(indexWidth_)); }
  mlir::Value plus(mlir::Value lhs, mlir::Value rhs);
  mlir::Value times(mlir::Value value, int64_t factor);
  /// These three are unsigned.
  mlir::Value over(mlir::Value value, int64_t divisor);
  mlir::Value modulo(mlir::Value value, int64_t divisor);
  mlir::Value isBelow(mlir::Value value, int64_t limit);
  mlir::Value atMost(mlir::Value value, mlir::Value limit);
  mlir::Value clamp(mlir::Value value, int64_t least, int64_t most);
  /// The entry of a table that any integer names, once it is clamped.
  mlir::Value entryNumber(mlir::Value value, int64_t entries);
  /// The coordinates of the point of `extents` that has this row-major number.
  llvm::SmallVector<mlir::Value> coordinates(mlir::Value number, llvm::ArrayRef<int64_t> extents);

  /// Repeats a scalar, and leaves a vector as it is.
  mlir::Value spread(mlir::Value value, int64_t lanes);
  mlir::Value lane(mlir::Value value, int64_t lane);
  mlir::Value fromLanes(llvm::ArrayRef<mlir::Value> lanes);

  mlir::Value bitcast(mlir::Value value, mlir::Type elementType);
  /// Widens or rounds a float, or sign-extends or wraps an integer.
  mlir::Value resize(mlir::Value value, mlir::Type elementType);
  /// The nearest element of a type, in the type's arithmetic type.
  mlir::Value roundTo(mlir::Value value, mlir::Type elementType);

  mlir::Value identity(train::Reduction reduction, mlir::Type type);
  mlir::Value combine(train::Reduction reduction, mlir::Value next, mlir::Value partial);

 private:
  unsigned indexWidth_ = 64;
};

/// Replaces ops of one result by what `replacementOf` builds before them. It gives null for an op
/// that stays.
void replaceOps(mlir::Operation* root,
                llvm::function_ref<mlir::Value(Builder&, mlir::Operation*)> replacementOf);

}  // namespace stepc::codegen

#endif  // STEPC_COMPILER_CODEGEN_BUILDER_H_
