// Every product becomes one `train.matmul`, whose transposes and reshapes are then only strides.

#include "compiler/importers/stablehlo/products.h"

#include <algorithm>

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

Shape freeAxes(const Factor& factor) {
  return otherAxes(factor.value.rank(), chain({factor.batch, factor.summed}));
}

Shape extents(const Factor& factor, ArrayRef<int64_t> axes) {
  return pick(factor.value.shape(), axes);
}

Expr asMatrices(const Factor& factor, ArrayRef<int64_t> rows, ArrayRef<int64_t> columns) {
  return reshape(permute(factor.value, chain({factor.batch, rows, columns})),
                 chain({extents(factor, factor.batch), elementCount(extents(factor, rows)),
                        elementCount(extents(factor, columns))}));
}

Shape productShape(const Factor& lhs, const Factor& rhs) {
  return chain({extents(lhs, lhs.batch), extents(lhs, freeAxes(lhs)), extents(rhs, freeAxes(rhs))});
}

Expr productOf(const Factor& lhs, const Factor& rhs, Type result) {
  Expr left = asMatrices(lhs, freeAxes(lhs), lhs.summed);
  Expr right = asMatrices(rhs, rhs.summed, freeAxes(rhs));
  Expr product = left.elementType() == result ? matmul(left, right) : wideMatmul(left, right);
  return cast(reshape(product, productShape(lhs, rhs)), result);
}

/// The same values, but laid out with the left operand's free axes last.
Expr swappedProductOf(const Factor& lhs, const Factor& rhs, Type result) {
  Expr product = productOf(rhs, lhs, result);
  auto axes = llvm::to_vector(llvm::seq(product.rank()));
  std::rotate(axes.begin() + lhs.batch.size(), axes.end() - freeAxes(lhs).size(), axes.end());
  return permute(product, axes);
}

/// JAX transposes the products that are gradients. Swapping the operands saves that copy.
bool isBetterSwapped(SourceOp& op, const Factor& lhs) {
  if (!op->hasOneUse()) return false;
  auto permutation = op->user_begin()->getAttrOfType<DenseI64ArrayAttr>("permutation");
  if (!permutation || permutation.empty()) return false;
  int64_t last = permutation.asArrayRef().back();
  return last >= std::ssize(lhs.batch) && last < lhs.value.rank() - std::ssize(lhs.summed);
}

/// The type that both operands are multiplied in.
Type commonType(Type lhs, Type rhs, Type result) {
  Builder builder(result.getContext());
  if (lhs.isF64() || rhs.isF64() || result.isF64()) return builder.getF64Type();
  if (lhs == rhs && isa<FloatType>(lhs)) return lhs;
  if (llvm::any_of(ArrayRef{lhs, rhs, result}, llvm::IsaPred<FloatType>))
    return builder.getF32Type();
  // Booleans are counted.
  return result.isInteger(1) ? builder.getI64Type() : result;
}

Exprs convertProduct(SourceOp& op, const Factor& lhs, const Factor& rhs) {
  if (!op.expect(areAxes(chain({lhs.batch, lhs.summed}), lhs.value.rank()) &&
                     areAxes(chain({rhs.batch, rhs.summed}), rhs.value.rank()) &&
                     extents(lhs, lhs.batch) == extents(rhs, rhs.batch) &&
                     extents(lhs, lhs.summed) == extents(rhs, rhs.summed) &&
                     ArrayRef(productShape(lhs, rhs)) == op.resultType().getShape(),
                 "its dimension numbers do not fit its shapes")) {
    return {};
  }
  return {contract(op, lhs, rhs)};
}

Exprs convertDotGeneral(SourceOp& op) {
  Factor lhs = {op.operand(0), {}, {}};
  Factor rhs = {op.operand(1), {}, {}};
  op.fields("dot_dimension_numbers", {{"lhs_batching_dimensions", &lhs.batch},
                                      {"rhs_batching_dimensions", &rhs.batch},
                                      {"lhs_contracting_dimensions", &lhs.summed},
                                      {"rhs_contracting_dimensions", &rhs.summed}});
  return convertProduct(op, lhs, rhs);
}

Exprs convertDot(SourceOp& op) {
  return convertProduct(op, {op.operand(0), {}, {op.operand(0).rank() - 1}},
                        {op.operand(1), {}, {0}});
}

}  // namespace

Expr contract(SourceOp& op, Factor lhs, Factor rhs) {
  Type left = op.operandType(0).getElementType();
  Type right = op.operandType(1).getElementType();
  Type result = op.resultType().getElementType();
  Type common = commonType(left, right, result);
  lhs.value = convert(lhs.value, left, common);
  rhs.value = convert(rhs.value, right, common);
  Type sums = isa<FloatType>(result) ? result : train::widened(common);
  auto multiply = isBetterSwapped(op, lhs) ? swappedProductOf : productOf;
  return convert(multiply(lhs, rhs, signless(sums)), sums, result);
}

void addProductRules(Rules& rules) {
  rules.insert({
      {"stablehlo.dot_general", {2, convertDotGeneral}},
      {"stablehlo.dot", {2, convertDot}},
  });
}

}  // namespace stepc::stablehlo
