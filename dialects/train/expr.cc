#include "dialects/train/expr.h"

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

/// If the shapes do not fit, the op is built all the same, for the verifier to reject.
Shape jointShape(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs) {
  return broadcastShapes(lhs, rhs).value_or(Shape(lhs));
}

template <typename Op>
Expr binary(Expr lhs, Expr rhs) {
  return make<Op>(lhs.builder(), jointShape(lhs.shape(), rhs.shape()), lhs.elementType(), lhs, rhs);
}

Expr reduceToShape(Reduction reduction, Expr input, ArrayRef<int64_t> axes,
                   ArrayRef<int64_t> shape) {
  if (elementCount(input) == elementCount(shape)) return reshape(input, shape);
  ImplicitLocOpBuilder& builder = input.builder();
  Type element = input.elementType();
  switch (reduction) {
    case Reduction::Sum:
      return make<ReduceSumOp>(builder, shape, element, input, axes);
    case Reduction::Max:
      return make<ReduceMaxOp>(builder, shape, element, input, axes);
    case Reduction::Min:
      return make<ReduceMinOp>(builder, shape, element, input, axes);
    case Reduction::Product:
      return make<ReduceProdOp>(builder, shape, element, input, axes);
  }
  llvm_unreachable("unknown reduction");
}

}  // namespace

Expr full(ImplicitLocOpBuilder& builder, ArrayRef<int64_t> shape, Type element, double value) {
  HostTensor scalar({}, element);
  scalar.setReal(0, value);
  auto type = RankedTensorType::get(shape, element);
  return {builder, builder.create<ConstantOp>(type, splatAttr(type, scalar))};
}

Expr integer(ImplicitLocOpBuilder& builder, int64_t value) {
  HostTensor scalar({}, builder.getI64Type());
  scalar.setInteger(0, value);
  return constant(builder, scalar);
}

Expr iota(ImplicitLocOpBuilder& builder, ArrayRef<int64_t> shape) {
  return make<IotaOp>(builder, shape, builder.getI64Type());
}

Expr operator+(Expr lhs, Expr rhs) { return binary<AddOp>(lhs, rhs); }
Expr operator-(Expr lhs, Expr rhs) { return binary<SubOp>(lhs, rhs); }
Expr operator*(Expr lhs, Expr rhs) { return binary<MulOp>(lhs, rhs); }
Expr operator/(Expr lhs, Expr rhs) { return binary<DivOp>(lhs, rhs); }
Expr operator+(Expr lhs, double rhs) { return lhs + scalarLike(lhs, rhs); }
Expr operator-(Expr lhs, double rhs) { return lhs - scalarLike(lhs, rhs); }
Expr operator*(Expr lhs, double rhs) { return lhs * scalarLike(lhs, rhs); }
Expr operator/(Expr lhs, double rhs) { return lhs / scalarLike(lhs, rhs); }
Expr operator&(Expr lhs, Expr rhs) { return binary<AndOp>(lhs, rhs); }
Expr operator|(Expr lhs, Expr rhs) { return binary<OrOp>(lhs, rhs); }
Expr max(Expr lhs, Expr rhs) { return binary<MaxOp>(lhs, rhs); }
Expr min(Expr lhs, Expr rhs) { return binary<MinOp>(lhs, rhs); }
Expr pow(Expr base, Expr exponent) { return binary<PowOp>(base, exponent); }

Expr compare(Comparison comparison, Expr lhs, Expr rhs) {
  return make<CompareOp>(lhs.builder(), jointShape(lhs.shape(), rhs.shape()),
                         lhs.builder().getI1Type(), comparison, lhs, rhs);
}

Expr select(Expr condition, Expr ifTrue, Expr ifFalse) {
  Shape shape = jointShape(condition.shape(), jointShape(ifTrue.shape(), ifFalse.shape()));
  return make<SelectOp>(condition.builder(), shape, ifTrue.elementType(), condition, ifTrue,
                        ifFalse);
}

Expr cast(Expr input, Type element) {
  return make<CastOp>(input.builder(), input.shape(), element, input);
}

Expr reshape(Expr input, ArrayRef<int64_t> shape) {
  return make<ReshapeOp>(input.builder(), shape, input.elementType(), input);
}

Expr broadcast(Expr input, ArrayRef<int64_t> shape) {
  return make<BroadcastOp>(input.builder(), shape, input.elementType(), input);
}

Expr slice(Expr input, int64_t axis, int64_t start, int64_t extent, int64_t step) {
  return make<SliceOp>(input.builder(), withExtent(input.shape(), axis, extent),
                       input.elementType(), input, axis, start, step);
}

Expr reduce(Reduction reduction, Expr input, ArrayRef<int64_t> axes) {
  return reduceToShape(reduction, input, axes, withUnitAxes(input.shape(), axes));
}

Expr reduceAll(Reduction reduction, Expr input) {
  return reduceToShape(reduction, input, llvm::to_vector(llvm::seq(input.rank())), {});
}

}  // namespace stepc::train
