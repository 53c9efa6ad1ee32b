#include "dialects/train/formulas.h"

#include <cmath>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

Expr multiplyInto(Type element, Expr lhs, Expr rhs, Expr addend) {
  Shape shape = *broadcastShapes(lhs.shape().drop_back(2), rhs.shape().drop_back(2));
  shape.append({lhs.shape()[lhs.rank() - 2], rhs.shape().back()});
  return make<MatmulOp>(lhs.builder(), shape, element, lhs, rhs, addend);
}

}  // namespace

Expr constant(ImplicitLocOpBuilder& builder, const HostTensor& value) {
  DenseElementsAttr elements = value.toElements();
  return {builder, builder.create<ConstantOp>(elements.getType(), elements)};
}

Expr scalarLike(Expr like, double value) {
  return full(like.builder(), {}, like.elementType(), value);
}

Expr countAlong(ImplicitLocOpBuilder& builder, int64_t rank, int64_t axis, int64_t extent) {
  return iota(builder, withExtent(Shape(rank, 1), axis, extent));
}

Expr operator-(Expr input) { return apply<NegOp>(input); }
Expr operator-(double lhs, Expr rhs) { return scalarLike(rhs, lhs) - rhs; }
Expr operator/(double lhs, Expr rhs) { return scalarLike(rhs, lhs) / rhs; }

Expr compare(Comparison comparison, Expr lhs, double rhs) {
  return compare(comparison, lhs, scalarLike(lhs, rhs));
}

Expr select(Expr condition, Expr ifTrue, double ifFalse) {
  return select(condition, ifTrue, scalarLike(ifTrue, ifFalse));
}

Expr select(Expr condition, double ifTrue, Expr ifFalse) {
  return select(condition, scalarLike(ifFalse, ifTrue), ifFalse);
}

Expr isNaN(Expr input) { return compare(Comparison::Ne, input, input); }
Expr isFinite(Expr input) { return compare(Comparison::Lt, apply<AbsOp>(input), HUGE_VAL); }
Expr exp(Expr input) { return apply<ExpOp>(input); }
Expr log(Expr input) { return apply<LogOp>(input); }
Expr sqrt(Expr input) { return apply<SqrtOp>(input); }
Expr rsqrt(Expr input) { return apply<RsqrtOp>(input); }

Type widened(Type element) {
  return isa<Float16Type, BFloat16Type>(element) ? Float32Type::get(element.getContext()) : element;
}

Expr widen(Expr input) { return input ? cast(input, widened(input.elementType())) : input; }

Expr castLike(Expr input, Value like) { return cast(input, getElementTypeOrSelf(like)); }

Expr flattenRows(Expr input) {
  return reshape(input, {elementCount(input.shape().drop_back()), input.shape().back()});
}

Expr transposeMatrices(Expr input) {
  auto permutation = llvm::to_vector(llvm::seq(input.rank()));
  std::swap(permutation[input.rank() - 2], permutation.back());
  return make<TransposeOp>(input.builder(),
                           Layout::dense(input.shape()).permuted(permutation).shape(),
                           input.elementType(), input, permutation);
}

Expr concat(ArrayRef<Expr> inputs, int64_t axis) {
  Expr first = inputs.front();
  Shape shape = withExtent(first.shape(), axis, 0);
  Values parts;
  for (Expr input : inputs) {
    if (input.shape()[axis] == 0) continue;
    shape[axis] += input.shape()[axis];
    parts.push_back(input);
  }
  if (parts.empty()) return first;
  return make<ConcatOp>(first.builder(), shape, first.elementType(), parts, axis);
}

Expr pad(Expr input, Expr padding, int64_t axis, int64_t start, int64_t extent, int64_t step) {
  if (extent == input.shape()[axis]) return input;
  return make<PadOp>(input.builder(), withExtent(input.shape(), axis, extent), input.elementType(),
                     input, padding, axis, start, step);
}

Expr gather(Expr input, Expr indices, int64_t axis) {
  Shape shape = *broadcastShapes(withExtent(input.shape(), axis, 1), indices.shape());
  return make<GatherOp>(input.builder(), shape, input.elementType(), input, indices, axis);
}

Expr scatter(ScatterMode mode, Expr input, Expr indices, Expr updates, int64_t axis) {
  return make<ScatterOp>(input.builder(), input.shape(), input.elementType(), mode, input, indices,
                         updates, axis);
}

Expr matmul(Expr lhs, Expr rhs, Expr addend) {
  return multiplyInto(lhs.elementType(), lhs, rhs, addend);
}

Expr wideMatmul(Expr lhs, Expr rhs, Expr addend) {
  return multiplyInto(widened(lhs.elementType()), lhs, rhs, addend);
}

Expr sum(Expr input, ArrayRef<int64_t> axes) { return reduce(Reduction::Sum, input, axes); }

Expr mean(Expr input, ArrayRef<int64_t> axes) {
  double count = 1;
  for (int64_t axis : axes) count *= static_cast<double>(input.shape()[axis]);
  return sum(input, axes) / count;
}

Expr sumTo(Expr input, ArrayRef<int64_t> shape) {
  int64_t added = input.rank() - std::ssize(shape);
  Shape axes;
  for (int64_t axis : llvm::seq(input.rank())) {
    if (axis < added || shape[axis - added] != input.shape()[axis]) axes.push_back(axis);
  }
  return reshape(sum(input, axes), shape);
}

}  // namespace stepc::train
