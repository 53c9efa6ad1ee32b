// One StableHLO op as a rule sees it. Nothing has verified it, so every reader checks.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_SOURCE_OP_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_SOURCE_OP_H_

#include <cstdint>
#include <optional>
#include <string>

#include "dialects/train/formulas.h"

namespace stepc::stablehlo {

using train::Expr;
using Exprs = llvm::SmallVector<Expr, 2>;

class Converter;

/// The op's name and, for a custom call, its target: "stablehlo.custom_call @Sharding".
std::string nameOf(mlir::Operation* op);

/// The first problem is reported and remembered. A reader that fails returns a harmless value, so a
/// rule reads all that it needs and then asks once, with `expect`, before it builds anything.
class SourceOp {
 public:
  SourceOp(mlir::Operation* op, Exprs operands, Converter& converter);

  mlir::Operation* operator->() const { return op_; }
  Converter& converter() const { return converter_; }
  mlir::ImplicitLocOpBuilder& builder() const;

  /// The converted operands, whose integers are signless.
  llvm::ArrayRef<Expr> operands() const { return operands_; }
  Expr operand(size_t position) const { return operands_[position]; }
  /// The types as the source declares them, which are static and within stepc's limits.
  mlir::RankedTensorType operandType(size_t position) const;
  mlir::RankedTensorType resultType(size_t position = 0) const;

  /// Whether the op is sound so far. Otherwise it "is malformed: `problem`".
  bool expect(bool holds, const llvm::Twine& problem);
  /// Reports a valid op that stepc cannot compile: "`name` `reason`".
  Exprs refuse(const llvm::Twine& reason);
  /// For a problem that something else has reported.
  Exprs fail();
  bool hasFailed() const { return hasFailed_; }

  int64_t integer(llvm::StringRef name);
  /// In [0, rank).
  int64_t axis(llvm::StringRef name, int64_t rank);
  /// A list of any length.
  Shape integers(llvm::StringRef name);
  /// Exactly `count`, none beyond ±kMaxElements. With a `fallback` the attribute may be missing.
  Shape integers(llvm::StringRef name, int64_t count, std::optional<int64_t> fallback = {});
  /// Distinct, and in [0, rank).
  Shape axes(llvm::StringRef name, int64_t rank);
  /// "LT" of `#stablehlo<comparison_direction LT>`, or nothing if the attribute is missing.
  llvm::StringRef keyword(llvm::StringRef name);

  struct Field {
    llvm::StringRef name;
    /// Left alone if the field is missing. A bare number is a list of one.
    Shape* values;
  };
  /// Reads an attribute such as `#stablehlo.dot<lhs_contracting_dimensions = [1]>`.
  void fields(llvm::StringRef name, llvm::ArrayRef<Field> known);

 private:
  mlir::Operation* op_;
  Exprs operands_;
  Converter& converter_;
  bool hasFailed_ = false;
};

/// Whether the axes are distinct, and in [0, rank).
bool areAxes(llvm::ArrayRef<int64_t> axes, int64_t rank);

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_SOURCE_OP_H_
