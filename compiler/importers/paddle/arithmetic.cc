// Pointwise arithmetic and logic.

#include <cmath>
#include <numbers>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// A function of integers may give floats, so the operand takes the result's type.
Expr input(Call& op) { return train::cast(op[0], op.element()); }
Expr truth(Expr input) { return train::cast(input, input.builder().getI1Type()); }

template <typename Op>
Expr combine(Expr lhs, Expr rhs) {
  return make<Op>(lhs.builder(), *broadcastShapes(lhs.shape(), rhs.shape()), lhs.elementType(), lhs,
                  rhs);
}

template <typename Op>
Exprs unary(Call& op) {
  return {apply<Op>(input(op))};
}

template <typename Op>
Exprs binary(Call& op) {
  return {combine<Op>(input(op), train::cast(op[1], op.element()))};
}

template <typename Op>
Exprs logical(Call& op) {
  return {combine<Op>(truth(op[0]), truth(op[1]))};
}

template <Comparison Kind>
Exprs comparison(Call& op) {
  return {compare(Kind, op[0], op[1])};
}

Exprs scale(Call& op) {
  Expr x = op[0];
  Expr factor = op.scalar(1, x.elementType());
  double bias = op.number("bias");
  if (bias == 0) return {x * factor};
  return {op.flag("bias_after_scale") ? x * factor + bias : (x + bias) * factor};
}

Exprs addAll(Call& op) {
  Expr total = op[0];
  for (Expr term : op.list(0).drop_front()) {
    if (term.shape() != total.shape()) return op.refuse("the tensors must have one shape");
    total = total + term;
  }
  return {total};
}

/// With the divisor's sign, as in Python.
Expr modulo(Expr lhs, Expr rhs) {
  Expr rest = combine<RemOp>(lhs, rhs);
  Expr signsDiffer =
      combine<XorOp>(compare(Comparison::Lt, rest, 0), compare(Comparison::Lt, rhs, 0));
  return select(signsDiffer & compare(Comparison::Ne, rest, 0), rest + rhs, rest);
}

Exprs floorDivide(Call& op) {
  Expr quotient = (op[0] - modulo(op[0], op[1])) / op[1];
  return {isa<FloatType>(quotient.elementType()) ? apply<RoundOp>(quotient) : quotient};
}

Exprs round(Call& op) {
  if (op.integer("decimals", 0) != 0) return op.refuse("only decimals=0 is supported");
  return unary<RoundOp>(op);
}

Exprs sign(Call& op) {
  auto holds = [&](Comparison kind) { return castLike(compare(kind, op[0], 0), op[0]); };
  return {holds(Comparison::Gt) - holds(Comparison::Lt)};
}

Exprs clip(Call& op) {
  Expr x = op[0];
  Expr low = op.scalar(1, x.elementType());
  Expr high = op.scalar(2, x.elementType());
  Expr belowHigh = select(compare(Comparison::Gt, x, high), high, x);
  return {select(compare(Comparison::Lt, x, low), low, belowHigh)};
}

Exprs choose(Call& op, Expr condition, Expr ifTrue, Expr ifFalse) {
  if (ifTrue.elementType() != ifFalse.elementType())
    return op.refuse("the alternatives must have one type");
  return {select(condition, ifTrue, ifFalse)};
}

constexpr auto kComposite = Lowering::Composite;

constexpr Lowering kLowerings[] = {
    {"abs", "t", unary<AbsOp>},
    {"add", "tp", binary<AddOp>},
    {"add_n", "l", addAll},
    {"assign", "t", [](Call& op) -> Exprs { return {op[0]}; }},
    {"atan2", "fp", binary<Atan2Op>},
    {"bitwise_and", "tp", binary<AndOp>},
    {"bitwise_not", "t", unary<NotOp>},
    {"bitwise_or", "tp", binary<OrOp>},
    {"bitwise_xor", "tp", binary<XorOp>},
    {"cast", "t", [](Call& op) -> Exprs { return {input(op)}; }},
    {"ceil", "f", [](Call& op) -> Exprs { return {-apply<FloorOp>(-op[0])}; }, kComposite},
    {"clip", "ttt", clip},
    {"cos", "t", unary<CosOp>},
    {"divide", "tp", binary<DivOp>},
    {"elementwise_pow", "fp", binary<PowOp>},
    {"equal", "tp", comparison<Comparison::Eq>},
    {"erf", "t", unary<ErfOp>},
    {"exp", "t", unary<ExpOp>},
    {"expm1", "t", unary<Expm1Op>},
    {"floor", "f", unary<FloorOp>},
    {"floor_divide", "tp", floorDivide, kComposite},
    {"greater_equal", "tp", comparison<Comparison::Ge>},
    {"greater_than", "tp", comparison<Comparison::Gt>},
    {"isfinite", "f", [](Call& op) -> Exprs { return {isFinite(op[0])}; }},
    {"isinf", "f",
     [](Call& op) -> Exprs { return {compare(Comparison::Eq, apply<AbsOp>(op[0]), HUGE_VAL)}; }},
    {"isnan", "f", [](Call& op) -> Exprs { return {isNaN(op[0])}; }},
    {"lerp", "fpp", [](Call& op) -> Exprs { return {op[0] + (op[1] - op[0]) * detach(op[2])}; },
     kComposite},
    {"less_equal", "tp", comparison<Comparison::Le>},
    {"less_than", "tp", comparison<Comparison::Lt>},
    {"log", "t", unary<LogOp>},
    {"log10", "t", [](Call& op) -> Exprs { return {log(input(op)) * std::numbers::log10e}; },
     kComposite},
    {"log1p", "t", unary<Log1pOp>},
    {"log2", "t", [](Call& op) -> Exprs { return {log(input(op)) * std::numbers::log2e}; },
     kComposite},
    {"logical_and", "tp", logical<AndOp>},
    {"logical_not", "t", [](Call& op) -> Exprs { return {apply<NotOp>(truth(op[0]))}; }},
    {"logical_or", "tp", logical<OrOp>},
    {"logical_xor", "tp", logical<XorOp>},
    {"masked_fill", "tbt",
     [](Call& op) { return choose(op, op[1], op.scalar(2, op[0].elementType()), op[0]); }},
    {"maximum", "tp", binary<MaxOp>},
    {"minimum", "tp", binary<MinOp>},
    {"multiply", "tp", binary<MulOp>},
    {"not_equal", "tp", comparison<Comparison::Ne>},
    {"pow", "f", [](Call& op) -> Exprs { return {pow(op[0], scalarLike(op[0], op.number("y")))}; }},
    {"reciprocal", "f", [](Call& op) -> Exprs { return {1.0 / op[0]}; }, kComposite},
    {"remainder", "tp", [](Call& op) -> Exprs { return {modulo(op[0], op[1])}; }, kComposite},
    {"round", "f", round},
    {"rsqrt", "t", unary<RsqrtOp>},
    {"scale", "tt", scale},
    {"sign", "t", sign, kComposite},
    {"sin", "t", unary<SinOp>},
    {"sqrt", "t", unary<SqrtOp>},
    {"square", "t", [](Call& op) -> Exprs { return {op[0] * op[0]}; }, kComposite},
    {"subtract", "tp", binary<SubOp>},
    {"tanh", "t", unary<TanhOp>},
    {"where", "btt", [](Call& op) { return choose(op, op[0], op[1], op[2]); }},
};

}  // namespace

ArrayRef<Lowering> arithmeticLowerings() { return kLowerings; }

}  // namespace stepc::paddle
