// Ops that combine the elements along axes.

#include <cmath>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// Each takes rising axes, and keeps them with size 1.
using Reducer = Expr (*)(Call&, Expr, ArrayRef<int64_t> axes);

/// No axes mean all.
Exprs reduceAlong(Call& op, Integers axes, Reducer reducer) {
  Expr x = train::cast(op[0], op.element());
  if (axes.empty() || x.rank() == 0 || op.flag("reduce_all", false))
    axes = llvm::to_vector(llvm::seq(x.rank()));
  for (int64_t& axis : axes) axis = op.axis(axis, x.rank());
  llvm::sort(axes);
  axes.erase(llvm::unique(axes), axes.end());
  Expr result = reducer(op, x, axes);
  return {op.flag("keepdim", false) ? result : reshape(result, withoutAxes(x.shape(), axes))};
}

template <Reducer Reduce>
Exprs byOperand(Call& op) {
  return reduceAlong(op, op.integers(1), Reduce);
}

template <Reducer Reduce>
Exprs byAttribute(Call& op) {
  return reduceAlong(op, op.integers("axis"), Reduce);
}

template <Reduction Kind>
Expr plain(Call&, Expr x, ArrayRef<int64_t> axes) {
  return reduce(Kind, x, axes);
}

Expr average(Call& op, Expr x, ArrayRef<int64_t> axes) {
  if (axes.empty()) return x;
  return make<ReduceMeanOp>(op.builder(), withUnitAxes(x.shape(), axes), x.elementType(), x, axes);
}

Expr logSumExp(Call&, Expr x, ArrayRef<int64_t> axes) {
  Expr peak = detach(reduce(Reduction::Max, x, axes));
  peak = select(isFinite(peak), peak, 0.0);
  return log(sum(exp(x - peak), axes)) + peak;
}

Expr norm(Call& op, Expr x, ArrayRef<int64_t> axes) {
  double order = op.number("porder");
  op.require(order >= 1 && std::isfinite(order), "only a finite p of at least 1 is supported");
  if (order == 1) return sum(apply<AbsOp>(x), axes);
  Expr total = sum(order == 2 ? x * x : pow(apply<AbsOp>(x), scalarLike(x, order)), axes);
  // The root has no finite slope at 0, where the norm's gradient is taken to be 0.
  Expr isZero = compare(Comparison::Eq, total, 0);
  return select(isZero, 0.0, pow(select(isZero, 1.0, total), scalarLike(x, 1 / order)));
}

Exprs cumsum(Call& op) {
  if (op.flag("exclusive") || op.flag("reverse"))
    return op.refuse("only an inclusive forward sum is supported");
  Expr x = train::cast(op[0], op.element());
  if (op.flag("flatten")) return {apply<CumsumOp>(reshape(x, elementCount(x)), 0)};
  return {apply<CumsumOp>(x, op.axis(op.integer(1), x.rank()))};
}

Exprs pickTop(Call& op, Expr x, int64_t axis, int64_t count, bool smallest) {
  if (op.hasFailed() || count < 0 || count > x.shape()[axis])
    return op.refuse("asks for more elements than there are");
  Shape shape = withExtent(x.shape(), axis, count);
  auto top = op.builder().create<TopKOp>(RankedTensorType::get(shape, x.elementType()),
                                         RankedTensorType::get(shape, op.builder().getI64Type()), x,
                                         axis, smallest);
  return {Expr(op.builder(), top.getValues()), Expr(op.builder(), top.getIndices())};
}

Exprs topk(Call& op) {
  int64_t axis = op.axis(op.integer("axis"), op[0].rank());
  return pickTop(op, op[0], axis, op.integer(1), !op.flag("largest"));
}

template <bool Smallest>
Exprs position(Call& op) {
  bool flattens = op.flag("flatten");
  Expr x = flattens ? reshape(op[0], elementCount(op[0])) : op[0];
  int64_t axis = flattens ? 0 : op.axis(op.integer(1), x.rank());
  Exprs top = pickTop(op, x, axis, 1, Smallest);
  if (top.empty()) return {};
  Shape kept = flattens ? Shape(op[0].rank(), 1) : Shape(top[1].shape());
  Expr found = reshape(top[1], op.flag("keepdims") ? kept : withoutAxes(x.shape(), axis));
  return {train::cast(found, op.element())};
}

constexpr auto kComposite = Lowering::Composite;

constexpr Lowering kLowerings[] = {
    {"all", "t", byAttribute<plain<Reduction::Min>>},
    {"amax", "t", byAttribute<plain<Reduction::Max>>},
    {"amin", "t", byAttribute<plain<Reduction::Min>>},
    {"any", "t", byAttribute<plain<Reduction::Max>>},
    {"argmax", "tk", position</*Smallest=*/false>},
    {"argmin", "tk", position</*Smallest=*/true>},
    {"cumsum", "tk", cumsum},
    {"logsumexp", "f", byAttribute<logSumExp>, kComposite},
    {"max", "tk", byOperand<plain<Reduction::Max>>},
    {"mean", "fk", byOperand<average>},
    {"mean_all", "f", [](Call& op) { return reduceAlong(op, {}, average); }},
    {"min", "tk", byOperand<plain<Reduction::Min>>},
    {"p_norm", "f",
     [](Call& op) {
       return reduceAlong(op, op.flag("asvector") ? Integers() : Integers{op.integer("axis")},
                          norm);
     },
     kComposite},
    {"prod", "tk", byOperand<plain<Reduction::Product>>},
    {"sum", "tk", byOperand<plain<Reduction::Sum>>},
    {"topk", "tk", topk},
};

}  // namespace

ArrayRef<Lowering> reductionLowerings() { return kLowerings; }

}  // namespace stepc::paddle
