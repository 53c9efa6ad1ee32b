// Rules for the ops whose operands and result all have one type.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_POINTWISE_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_POINTWISE_H_

#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"

namespace stepc::stablehlo {

/// The sorts of element that an op takes.
enum Sorts : unsigned {
  kBooleans = 1,
  kSigned = 2,
  kUnsigned = 4,
  kDoubles = 8,
  kNarrowFloats = 16,
  kFloats = kDoubles | kNarrowFloats,
  kIntegers = kSigned | kUnsigned,
  kBits = kBooleans | kIntegers,
  kSignedNumbers = kSigned | kFloats,
  kNumbers = kIntegers | kFloats,
  kAnySort = kBooleans | kNumbers,
};

Sorts sortOf(mlir::Type element);

Rule unaryRule(Sorts sorts, Expr (*formula)(Expr));
Rule binaryRule(Sorts sorts, Expr (*formula)(Expr, Expr));
/// For a formula that must know the declared type.
Rule binaryRule(Sorts sorts, Expr (*formula)(Expr, Expr, mlir::Type element));

/// Runs a formula on the operands as they were before any broadcast, and broadcasts its result.
/// Each operand must have the result's shape or none.
Exprs applyPointwise(SourceOp& op, llvm::function_ref<Expr(llvm::ArrayRef<Expr>)> formula);

/// Whether the operands all have one type, which is of those sorts and has the result's shape.
bool expectUniformOperands(SourceOp& op, Sorts sorts);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_POINTWISE_H_
