// The scalar function that a reduction or a scatter combines elements with.

#ifndef STEPC_COMPILER_IMPORTERS_STABLEHLO_BODY_H_
#define STEPC_COMPILER_IMPORTERS_STABLEHLO_BODY_H_

#include <optional>

#include "compiler/importers/stablehlo/reducer.h"
#include "compiler/importers/stablehlo/source_op.h"

namespace stepc::stablehlo {

/// It takes the values so far and the next ones, `count` of each, and gives `count`.
class Body {
 public:
  /// Nothing, after an error, unless the op has such a region and `count` results.
  static std::optional<Body> of(SourceOp& op, size_t count);

  const std::optional<Reducer>& reducer() const { return reducer_; }
  /// Whether it just gives the next values.
  bool overwrites() const;

  /// `count` of the op's operands from `first` on, in the body's types, which may be wider.
  Exprs operands(size_t first) const;
  /// Applies it at every point of tensors that broadcast to the shape of `next`. After an error the
  /// op has failed, and this gives `next`.
  Exprs operator()(llvm::ArrayRef<Expr> sofar, llvm::ArrayRef<Expr> next) const;

 private:
  Body(SourceOp& op, size_t count)
      : op_(op), region_(op->getRegion(0)), count_(count), reducer_(Reducer::match(region_)) {}

  SourceOp& op_;
  mlir::Region& region_;
  size_t count_;
  std::optional<Reducer> reducer_;
};

/// Applies the op's first region, which gives a boolean, at every point. Null once the op has
/// failed.
Expr applyPredicate(SourceOp& op, llvm::ArrayRef<Expr> arguments);

bool haveOneShape(llvm::ArrayRef<Expr> tensors);

template <typename Function>
Exprs mapEach(llvm::ArrayRef<Expr> tensors, Function function) {
  return llvm::map_to_vector<2>(tensors, function);
}

}  // namespace stepc::stablehlo

#endif  // STEPC_COMPILER_IMPORTERS_STABLEHLO_BODY_H_
