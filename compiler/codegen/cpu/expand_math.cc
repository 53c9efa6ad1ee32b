#include <limits>
#include <numbers>

#include "compiler/codegen/cpu/expand.h"
#include "compiler/codegen/formula.h"
#include "llvm/ADT/StringSwitch.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace stepc::codegen::cpu {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int kMantissaBits = 23;
constexpr int kExponentBias = 127;

/// ln 2 in two parts, of which the first times any exponent is exact.
constexpr double kLn2High = 0.693359375;
constexpr double kLn2Low = std::numbers::ln2 - kLn2High;

// Minimax fits, highest power first. Each errs by less than a third of an ulp.
/// (e^r - 1 - r) / r^2 for |r| <= ln 2 / 2.
constexpr double kExp[] = {0.00138825178, 0.00836653821, 0.0416672006, 0.166665435, 0.49999997};
/// (log(1 + f) - f) / f^2 for 1 + f between sqrt(1/2) and sqrt(2).
constexpr double kLog[] = {-0.0762210861, 0.129046902,  -0.132429764, 0.141817793, -0.166090772,
                           0.200019762,   -0.250015825, 0.333333254,  -0.499999881};
/// erf(x) / x - 1, in x^2, for |x| <= 1.
constexpr double kErf[] = {7.85386073e-05, -0.000801019371, 0.00518832775, -0.0268538129,
                           0.112835854,    -0.37612626,     0.128379166};
/// log(erfc(1 + t)) for t from 0 to 3.
constexpr double kLogErfc[] = {0.00018557407, -0.0018261635, 0.00989089254, -0.0415006876,
                               -0.84311831,   -2.6389668,    -1.84960556};

Term magnitude(Term x) { return x.make<mlir::math::AbsFOp>(x.value()); }

Term withSignOf(Term x, Term sign) {
  return x.make<mlir::math::CopySignOp>(x.value(), sign.value());
}

class Functions {
 public:
  explicit Functions(bool hasFma) : hasFma_(hasFma) {}

  /// A result that would be subnormal is 0: making one is slow, and softmax makes many.
  Term exp(Term x) const {
    Reduced reduced = reduce(x);
    Term mantissa = expm1OfRemainder(reduced.remainder) + 1;
    Term result = (mantissa.bits() + reduced.exponent).asReal();
    Term isFinite = x < 88.7228394;
    return (x + kInfinity).unless(isFinite, result.unless(x < -87.3365402, 0));
  }

  Term expm1(Term x) const {
    Term result = halfExpm1(x.atLeast(-18).atMost(89)) * 2;
    return result.unless(magnitude(x) < 0x1p-25, x);
  }

  Term log(Term x) const {
    Term isSubnormal = x < 0x1p-126;
    Term correction = x.constant(0).unless(isSubnormal, -kMantissaBits * std::numbers::ln2);
    return withLogSpecials(logOfNormal(x.unless(isSubnormal, x * 0x1p23), correction), x);
  }

  Term log1p(Term x) const {
    Term sum = x + 1;
    Term roundedAway = x - (sum - 1);
    Term result = withLogSpecials(logOfNormal(sum, roundedAway / sum), sum);
    return result.unless(magnitude(x) < 0x1p-25, x);
  }

  Term tanh(Term x) const {
    Term size = magnitude(x);
    Term half = halfExpm1((size + size).atMost(20));
    return withSignOf(half / (half + 1), x);
  }

  Term erf(Term x) const {
    Term size = magnitude(x);
    Term near = mulAdd(polynomial(x * x, kErf), size, size);
    Term far = x.constant(1) - exp(polynomial(size.atMost(4) - 1, kLogErfc));
    return withSignOf(far.unless(size < 1, near), x);
  }

 private:
  /// x = n ln 2 + remainder, where `exponent` is n in the place of an f32's exponent.
  struct Reduced {
    Term exponent;
    Term remainder;
  };

  Term mulAdd(Term x, Term::Other factor, Term::Other addend) const {
    if (!hasFma_) return x * factor + addend;
    mlir::Value rhs = factor.beside(x);
    return x.make<mlir::math::FmaOp>(x.value(), rhs, addend.beside(x));
  }

  /// Of even degree. Its even and odd powers go side by side: latency limits these loops.
  Term polynomial(Term x, llvm::ArrayRef<double> coefficients) const {
    Term square = x * x;
    Term even = x.constant(coefficients[0]);
    Term odd = x.constant(coefficients[1]);
    for (size_t i = 2; i < coefficients.size(); ++i) {
      Term& sum = i % 2 == 0 ? even : odd;
      sum = mulAdd(sum, square, coefficients[i]);
    }
    return mulAdd(odd, x, even);
  }

  Reduced reduce(Term x) const {
    // Adding this rounds to an integer, and leaves that in the low bits.
    constexpr double kRounder = 0x1.8p23;
    Term rounded = mulAdd(x, std::numbers::log2e, kRounder);
    Term n = rounded - kRounder;
    return {rounded.bits() << kMantissaBits, mulAdd(n, -kLn2Low, mulAdd(n, -kLn2High, x))};
  }

  Term expm1OfRemainder(Term r) const {
    Term square = r * r;
    return mulAdd(polynomial(r, kExp), square, r);
  }

  /// (e^x - 1) / 2 for x from -18 to 89. Halving keeps the power of two finite.
  Term halfExpm1(Term x) const {
    Reduced reduced = reduce(x);
    Term scale = (reduced.exponent + ((kExponentBias - 1) << kMantissaBits)).asReal();
    Term near = expm1OfRemainder(reduced.remainder);
    return mulAdd(near, scale, scale - 0.5);
  }

  /// log(x) + correction, for a positive normal x.
  Term logOfNormal(Term x, Term correction) const {
    constexpr int kBitsOfSqrtHalf = 0x3f3504f3;
    Term exponent = (x.bits() - kBitsOfSqrtHalf) >> kMantissaBits;
    Term shift = exponent << kMantissaBits;
    Term f = (x.bits() - shift).asReal() - 1;
    Term n = exponent.toReal<mlir::arith::SIToFPOp>();
    Term square = f * f;
    Term small = mulAdd(n, kLn2Low, correction);
    return mulAdd(n, kLn2High, mulAdd(polynomial(f, kLog), square, small) + f);
  }

  static Term withLogSpecials(Term result, Term x) {
    result = x.unless(x < kInfinity, result);
    result = result.unless(x.equals(0), -kInfinity);
    return result.unless(x < 0, kNan);
  }

  bool hasFma_;
};

}  // namespace

void expandMath(mlir::ModuleOp module, const CpuTarget& target) {
  Functions functions(target.has("fma"));
  replaceOps(module, [&](Builder& builder, mlir::Operation* op) -> mlir::Value {
    auto function =
        llvm::StringSwitch<Term (Functions::*)(Term) const>(op->getName().getStringRef())
            .Case("math.exp", &Functions::exp)
            .Case("math.expm1", &Functions::expm1)
            .Case("math.log", &Functions::log)
            .Case("math.log1p", &Functions::log1p)
            .Case("math.tanh", &Functions::tanh)
            .Case("math.erf", &Functions::erf)
            .Default(nullptr);
    if (!function || !mlir::getElementTypeOrSelf(op->getResult(0)).isF32()) return nullptr;
    return (functions.*function)(Term(builder, op->getOperand(0))).value();
  });
}

}  // namespace stepc::codegen::cpu
