// Every product becomes one `train.matmul`, whose transposes and reshapes are then only strides.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// An operand, with the roles of its axes.
struct Factor {
  Shape freeAxes() const { return otherAxes(value.rank(), chain({batch, summed})); }
  Shape extents(ArrayRef<int64_t> axes) const { return pick(value.shape(), axes); }

  Expr asMatrices(ArrayRef<int64_t> rows, ArrayRef<int64_t> columns) const {
    return reshape(
        permute(value, chain({batch, rows, columns})),
        chain({extents(batch), elementCount(extents(rows)), elementCount(extents(columns))}));
  }

  Expr value;
  Shape batch;
  Shape summed;
};

Shape productShape(const Factor& lhs, const Factor& rhs) {
  return chain({lhs.extents(lhs.batch), lhs.extents(lhs.freeAxes()), rhs.extents(rhs.freeAxes())});
}

Expr contract(const Factor& lhs, const Factor& rhs, Type result) {
  Expr left = lhs.asMatrices(lhs.freeAxes(), lhs.summed);
  Expr right = rhs.asMatrices(rhs.summed, rhs.freeAxes());
  Expr product = left.elementType() == result ? matmul(left, right) : wideMatmul(left, right);
  return cast(reshape(product, productShape(lhs, rhs)), result);
}

/// The same values, but laid out with the left operand's free axes last.
Expr contractSwapped(const Factor& lhs, const Factor& rhs, Type result) {
  Expr product = contract(rhs, lhs, result);
  auto axes = llvm::to_vector(llvm::seq(product.rank()));
  std::rotate(axes.begin() + lhs.batch.size(), axes.end() - lhs.freeAxes().size(), axes.end());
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

Exprs convertProduct(SourceOp& op, Factor lhs, Factor rhs) {
  if (!op.expect(areAxes(chain({lhs.batch, lhs.summed}), lhs.value.rank()) &&
                     areAxes(chain({rhs.batch, rhs.summed}), rhs.value.rank()) &&
                     lhs.extents(lhs.batch) == rhs.extents(rhs.batch) &&
                     lhs.extents(lhs.summed) == rhs.extents(rhs.summed) &&
                     ArrayRef(productShape(lhs, rhs)) == op.resultType().getShape(),
                 "its dimension numbers do not fit its shapes")) {
    return {};
  }
  Type left = op.operandType(0).getElementType();
  Type right = op.operandType(1).getElementType();
  Type result = op.resultType().getElementType();
  Type common = commonType(left, right, result);
  lhs.value = convert(lhs.value, left, common);
  rhs.value = convert(rhs.value, right, common);
  Type sums = isa<FloatType>(result) ? result : train::widened(common);
  Expr product = (isBetterSwapped(op, lhs) ? contractSwapped : contract)(lhs, rhs, signless(sums));
  return {convert(product, sums, result)};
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

void addProductRules(Rules& rules) {
  rules.insert({
      {"stablehlo.dot_general", {2, convertDotGeneral}},
      {"stablehlo.dot", {2, convertDot}},
  });
}

}  // namespace stepc::stablehlo
