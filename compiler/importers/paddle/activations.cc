// Activation functions.

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/activation_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

template <typename Op>
Exprs named(Call& op) {
  return {apply<Op>(op[0])};
}

template <typename Op>
Exprs alongAxis(Call& op) {
  return {apply<Op>(op[0], op.axis(op.integer("axis"), op[0].rank()))};
}

Expr isPositive(Expr x) { return compare(Comparison::Gt, x, 0); }

Expr clampBetween(Expr x, double low, double high) {
  return clampOpen(x, scalarLike(x, low), scalarLike(x, high));
}

// The branch that is not taken must stay finite, or its gradient of zero would become NaN.

Expr exponentialUnit(Expr x, double alpha, double width = 1) {
  Expr negative = select(isPositive(x), 0.0, x);
  return select(isPositive(x), x, apply<Expm1Op>(negative * (1 / width)) * alpha);
}

Expr softplus(Expr x, double beta, double threshold) {
  Expr scaled = x * beta;
  Expr isLinear = compare(Comparison::Gt, scaled, threshold);
  return select(isLinear, x, apply<Log1pOp>(exp(select(isLinear, 0.0, scaled))) / beta);
}

Exprs prelu(Call& op) {
  Expr x = op[0];
  Shape shape;
  if (elementCount(op[1]) != 1) {
    if (op.text("mode") != "channel") return op.refuse("only one slope a channel is supported");
    int64_t axis = op.axis(op.text("data_format").starts_with("NC") ? 1 : -1, x.rank());
    if (op.hasFailed() || elementCount(op[1]) != x.shape()[axis])
      return op.refuse("needs one slope for each channel");
    shape = withExtent(Shape(x.rank(), 1), axis, x.shape()[axis]);
  }
  return {select(isPositive(x), x, x * reshape(op[1], shape))};
}

Exprs swiglu(Call& op) {
  Expr x = op[0];
  if (op[1]) return {apply<SiluOp>(x) * op[1]};
  if (x.rank() == 0 || x.shape().back() % 2 != 0) return op.refuse("needs an even last axis");
  int64_t half = x.shape().back() / 2;
  return {apply<SiluOp>(slice(x, x.rank() - 1, 0, half)) * slice(x, x.rank() - 1, half, half)};
}

constexpr auto kComposite = Lowering::Composite;

constexpr Lowering kLowerings[] = {
    {"celu", "f",
     [](Call& op) -> Exprs {
       return {exponentialUnit(op[0], op.number("alpha"), op.number("alpha"))};
     },
     kComposite},
    {"elu", "f", [](Call& op) -> Exprs { return {exponentialUnit(op[0], op.number("alpha"))}; },
     kComposite},
    {"gelu", "f", [](Call& op) -> Exprs { return {apply<GeluOp>(op[0], op.flag("approximate"))}; }},
    {"hardsigmoid", "f",
     [](Call& op) -> Exprs {
       return {clampBetween(op[0] * op.number("slope") + op.number("offset"), 0, 1)};
     },
     kComposite},
    {"hardswish", "f",
     [](Call& op) -> Exprs { return {op[0] * clampBetween(op[0] + 3, 0, 6) / 6}; }, kComposite},
    {"hardtanh", "f",
     [](Call& op) -> Exprs {
       return {clampBetween(op[0], op.number("t_min"), op.number("t_max"))};
     },
     kComposite},
    {"leaky_relu", "f",
     [](Call& op) -> Exprs {
       return {
           select(compare(Comparison::Lt, op[0], 0), op[0] * op.number("negative_slope"), op[0])};
     },
     kComposite},
    {"log_softmax", "f", alongAxis<LogSoftmaxOp>},
    {"logsigmoid", "f", [](Call& op) -> Exprs { return {logSigmoid(op[0])}; }, kComposite},
    {"mish", "f",
     [](Call& op) -> Exprs {
       return {op[0] * apply<TanhOp>(softplus(op[0], 1, op.number("lambda")))};
     },
     kComposite},
    {"prelu", "fs", prelu, kComposite},
    {"relu", "f", named<ReluOp>},
    {"relu6", "f", [](Call& op) -> Exprs { return {clampBetween(op[0], 0, 6)}; }, kComposite},
    {"selu", "f",
     [](Call& op) -> Exprs {
       return {exponentialUnit(op[0], op.number("alpha")) * op.number("scale")};
     },
     kComposite},
    {"sigmoid", "f", named<SigmoidOp>},
    {"silu", "f", named<SiluOp>},
    {"softmax", "f", alongAxis<SoftmaxOp>},
    {"softplus", "f",
     [](Call& op) -> Exprs { return {softplus(op[0], op.number("beta"), op.number("threshold"))}; },
     kComposite},
    {"softsign", "f", [](Call& op) -> Exprs { return {op[0] / (apply<AbsOp>(op[0]) + 1)}; },
     kComposite},
    {"swiglu", "fP", swiglu, kComposite},
    {"swish", "f", named<SiluOp>},
    {"tanh_shrink", "f", [](Call& op) -> Exprs { return {op[0] - apply<TanhOp>(op[0])}; },
     kComposite},
};

}  // namespace

ArrayRef<Lowering> activationLowerings() { return kLowerings; }

}  // namespace stepc::paddle
