// Transcendental functions.

#include <array>
#include <cmath>
#include <numbers>

#include "compiler/importers/stablehlo/pointwise.h"
#include "dialects/train/activation_ops.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::apply;

namespace {

/// For a formula whose steps would round too much in 16 bits.
template <Expr (*kFormula)(Expr)>
Expr inSingle(Expr x) {
  return castLike(kFormula(widen(x)), x);
}

/// The same for a rare function, whose plain formula would lose digits or overflow in f32.
template <Expr (*kFormula)(Expr)>
Expr inDouble(Expr x) {
  return castLike(kFormula(cast(x, x.builder().getF64Type())), x);
}

Expr abs(Expr x) { return apply<train::AbsOp>(x); }
Expr log1p(Expr x) { return apply<train::Log1pOp>(x); }

/// The highest power's coefficient comes first.
Expr polynomial(Expr x, ArrayRef<double> coefficients) {
  Expr sum = scalarLike(x, coefficients.front());
  for (double coefficient : coefficients.drop_front()) sum = sum * x + coefficient;
  return sum;
}

Expr cbrt(Expr x) { return copySign(pow(abs(x), scalarLike(x, 1.0 / 3)), x); }
Expr tan(Expr x) { return apply<train::SinOp>(x) / apply<train::CosOp>(x); }
Expr atan(Expr x) { return binary<train::Atan2Op>(x, scalarLike(x, 1)); }
Expr otherLeg(Expr x) { return sqrt((1.0 - x) * (x + 1.0)); }
Expr asin(Expr x) { return binary<train::Atan2Op>(x, otherLeg(x)); }
Expr acos(Expr x) { return binary<train::Atan2Op>(otherLeg(x), x); }
Expr sinh(Expr x) { return (apply<train::Expm1Op>(x) - apply<train::Expm1Op>(-x)) * 0.5; }
Expr cosh(Expr x) { return (exp(x) + exp(-x)) * 0.5; }
Expr atanh(Expr x) { return (log1p(x) - log1p(-x)) * 0.5; }

/// asinh and acosh are log(2x) long before x² overflows.
Expr logOfTwiceIfHuge(Expr x, Expr otherwise) {
  return select(compare(Comparison::Gt, x, 0x1p30), log(x) + std::numbers::ln2, otherwise);
}

Expr asinh(Expr x) {
  Expr size = abs(x);
  return copySign(logOfTwiceIfHuge(size, log1p(size + x * x / (sqrt(x * x + 1.0) + 1.0))), x);
}

Expr acosh(Expr x) {
  Expr excess = x - 1.0;
  return logOfTwiceIfHuge(x, log1p(excess + sqrt(excess) * sqrt(x + 1.0)));
}

/// Unlike 1 - erf(x), it is accurate in the tail, where an exact GELU uses it.
Expr erfc(Expr x) {
  // A least-squares fit of exp(x²) erfc(x) / t to t - 1/2, within 6e-8 until erfc underflows.
  constexpr std::array kFit = {-0.0602456831, 0.0491127809, 0.095482883, -0.103161468, -0.17187043,
                               0.145750448,   0.558939098,  0.687160829, 0.510791373};
  Expr t = 2.0 / (abs(x) + 2.0);
  Expr tail = exp(-(x * x)) * t * polynomial(t - 0.5, kFit);
  return select(compare(Comparison::Lt, x, 0.0), 2.0 - tail, tail);
}

/// Mike Giles's approximation for f32. XLA has the same one, so normal random numbers agree.
Expr erfInverse(Expr x) {
  constexpr std::array kCentre = {2.81022636e-08,  3.43273939e-07, -3.5233877e-06,
                                  -4.39150654e-06, 0.00021858087,  -0.00125372503,
                                  -0.00417768164,  0.246640727,    1.50140941};
  constexpr std::array kTail = {-0.000200214257, 0.000100950558, 0.00134934322,
                                -0.00367342844,  0.00573950773,  -0.0076224613,
                                0.00943887047,   1.00167406,     2.83297682};
  Expr w = -log1p(-(x * x));
  Expr factor = select(compare(Comparison::Lt, w, 5.0), polynomial(w - 2.5, kCentre),
                       polynomial(sqrt(w) - 3.0, kTail));
  return select(compare(Comparison::Eq, abs(x), 1.0), HUGE_VAL, factor) * x;
}

}  // namespace

void addFunctionRules(Rules& rules) {
  rules.insert({
      {"stablehlo.sqrt", unaryRule(kFloats, train::sqrt)},
      {"stablehlo.rsqrt", unaryRule(kFloats, train::rsqrt)},
      {"stablehlo.cbrt", unaryRule(kFloats, inDouble<cbrt>)},
      {"stablehlo.exponential", unaryRule(kFloats, train::exp)},
      {"stablehlo.exponential_minus_one", unaryRule(kFloats, apply<train::Expm1Op>)},
      {"stablehlo.log", unaryRule(kFloats, train::log)},
      {"stablehlo.log_plus_one", unaryRule(kFloats, log1p)},
      {"stablehlo.logistic", unaryRule(kFloats, apply<train::SigmoidOp>)},
      {"stablehlo.tanh", unaryRule(kFloats, apply<train::TanhOp>)},
      {"stablehlo.sine", unaryRule(kFloats, apply<train::SinOp>)},
      {"stablehlo.cosine", unaryRule(kFloats, apply<train::CosOp>)},
      {"stablehlo.tan", unaryRule(kFloats, inDouble<tan>)},
      {"stablehlo.atan2", binaryRule(kFloats, binary<train::Atan2Op>)},
      {"chlo.tan", unaryRule(kFloats, inDouble<tan>)},
      {"chlo.asin", unaryRule(kFloats, inDouble<asin>)},
      {"chlo.acos", unaryRule(kFloats, inDouble<acos>)},
      {"chlo.atan", unaryRule(kFloats, atan)},
      {"chlo.sinh", unaryRule(kFloats, inDouble<sinh>)},
      {"chlo.cosh", unaryRule(kFloats, inDouble<cosh>)},
      {"chlo.asinh", unaryRule(kFloats, inDouble<asinh>)},
      {"chlo.acosh", unaryRule(kFloats, inDouble<acosh>)},
      {"chlo.atanh", unaryRule(kFloats, inDouble<atanh>)},
      {"chlo.erf", unaryRule(kFloats, apply<train::ErfOp>)},
      {"chlo.erfc", unaryRule(kNarrowFloats, inSingle<erfc>)},
      {"chlo.erf_inv", unaryRule(kNarrowFloats, inSingle<erfInverse>)},
      {"stablehlo.custom_call @mhlo.erf", unaryRule(kFloats, apply<train::ErfOp>)},
  });
}

}  // namespace stepc::stablehlo
