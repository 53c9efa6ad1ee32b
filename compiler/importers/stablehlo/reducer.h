// The bodies of reductions, scatters and collectives that stepc has a primitive for.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_REDUCER_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_REDUCER_H_

#include <cstdint>
#include <optional>

#include "dialects/train/expr.h"

namespace stepc::stablehlo {

struct Reducer {
  /// If the body only applies one such op to its two scalar arguments. On booleans `or` and `add`
  /// are Max, and `and` and `multiply` are Min.
  static std::optional<Reducer> match(mlir::Region& body);

  /// Has rank 0.
  train::Expr identity(mlir::ImplicitLocOpBuilder& builder) const;
  bool isIdentity(train::Expr value) const;
  train::Expr combine(train::Expr lhs, train::Expr rhs) const;
  /// Keeps the axes, with size 1.
  train::Expr reduce(train::Expr input, llvm::ArrayRef<int64_t> axes) const;

  /// Maps elements to those on which the signed `reduction` is right, and back again. It changes
  /// only unsigned integers under Max and Min.
  train::Expr recode(train::Expr input) const;

  train::Reduction reduction;
  /// As the source declares it.
  mlir::Type element;
};

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_REDUCER_H_
