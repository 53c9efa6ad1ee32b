#include "compiler/importers/stablehlo/body.h"

#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::stablehlo {

using namespace mlir;

std::optional<Body> Body::of(SourceOp& op, size_t count) {
  Region* region = op->getNumRegions() == 1 ? &op->getRegion(0) : nullptr;
  if (!op.expect(op->getNumResults() == count && region && region->hasOneBlock() &&
                     !region->front().empty() && isReturn(&region->front().back()),
                 "it needs a result for each input, and a body that ends in a return")) {
    return std::nullopt;
  }
  auto scalars = llvm::map_to_vector(op->getResultTypes(), [](Type type) -> Type {
    return RankedTensorType::get({}, getElementTypeOrSelf(type));
  });
  if (!op.expect(llvm::equal(region->getArgumentTypes(), llvm::concat<Type>(scalars, scalars)) &&
                     llvm::equal(region->front().back().getOperandTypes(), scalars),
                 "its body must take two elements of each result, and give one")) {
    return std::nullopt;
  }
  return Body(op, count);
}

bool Body::overwrites() const {
  return llvm::equal(region_.front().back().getOperands(),
                     region_.getArguments().take_back(count_));
}

Exprs Body::operands(size_t first) const {
  return llvm::map_to_vector<2>(llvm::seq(count_), [&](size_t i) {
    return convert(op_.operand(first + i), op_.operandType(first + i).getElementType(),
                   op_.resultType(i).getElementType());
  });
}

Exprs Body::operator()(ArrayRef<Expr> sofar, ArrayRef<Expr> next) const {
  if (op_.hasFailed()) return Exprs(next);
  Exprs arguments(sofar);
  llvm::append_range(arguments, next);
  FailureOr<Exprs> results = op_.converter().runPointwise(region_, arguments);
  if (failed(results)) {
    op_.fail();
    return Exprs(next);
  }
  return mapEach(*results, [&](Expr result) { return broadcast(result, next[0].shape()); });
}

Expr applyPredicate(SourceOp& op, ArrayRef<Expr> arguments) {
  if (op.hasFailed()) return {};
  FailureOr<Exprs> results = op.converter().runPointwise(op->getRegion(0), arguments);
  if (failed(results)) op.fail();
  bool isBoolean = succeeded(results) && results->size() == 1 && widthOf(results->front()) == 1;
  return op.expect(isBoolean, "its comparator must give one boolean") ? results->front() : Expr();
}

bool haveOneShape(ArrayRef<Expr> tensors) {
  return llvm::all_of(tensors, [&](Expr each) { return each.shape() == tensors[0].shape(); });
}

}  // namespace stepc::stablehlo
