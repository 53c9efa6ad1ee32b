#include "compiler/codegen/cpu/expand.h"
#include "compiler/codegen/formula.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc::codegen::cpu {
namespace {

namespace arith = mlir::arith;
using llvm::APFloat;

constexpr int kFractionBits = 23;
constexpr int kOne = 1 << kFractionBits;

/// How a float with fewer exponents than f32 relates to it.
struct Format {
  explicit Format(const llvm::fltSemantics& semantics)
      : extraBits(kFractionBits + 1 - static_cast<int>(APFloat::semanticsPrecision(semantics))),
        rebias((126 + APFloat::semanticsMinExponent(semantics)) * kOne),
        smallest(APFloat::getSmallest(semantics).convertToDouble()),
        largest(APFloat::getLargest(semantics).convertToDouble()) {}

  /// The bits that its fraction lacks, and what its exponent lacks, in an f32's bits.
  int extraBits, rebias;
  double smallest, largest;
};

/// Adds what makes dropping the last `count` bits round to nearest even.
Term nudge(Term bits, int count) {
  Term isOdd = (bits >> count) & 1;
  return bits + ((1 << (count - 1)) - 1) + isOdd;
}

/// The upper half of the result is the bf16.
Term roundToBf16(Term x) { return nudge(x.bits(), 16).unless(x.isNan(), 0x7fc00000); }

Term magnitudeOf(Term x) { return (x.bits() & 0x7fffffff).asReal(); }

/// The format's bits for a magnitude, as if its exponents had no upper limit.
Term narrowMagnitude(Term size, const Format& format) {
  Term normal = nudge(size.bits() - format.rebias, format.extraBits) >> format.extraBits;
  // The sum's last place is that of a subnormal.
  Term subnormal = (size + format.smallest * kOne).bits() & (kOne - 1);
  return normal.unless(size.bits() < format.rebias + kOne, subnormal);
}

Term narrowToF16(Term x) {
  Term narrow = narrowMagnitude(magnitudeOf(x), Format(APFloat::IEEEhalf())).atMost(0x7c00);
  return narrow.unless(x.isNan(), 0x7e00) | (x.bits() >> 16 & 0x8000);
}

Term narrowToFp8(Term x, const Format& format) {
  Term narrow = narrowMagnitude(magnitudeOf(x).atMost(format.largest), format);
  // With the sign extended, packing the lanes into bytes needs no mask.
  return (narrow | (x.bits() >> 24 & -0x80)).unless(x.isNan(), 0x7f);
}

Term widenF16(Term bits) {
  Format format(APFloat::IEEEhalf());
  Term size = bits & 0x7fff;
  Term wide = (size << format.extraBits) + format.rebias;
  Term special = wide + format.rebias;
  Term subnormal = (size.toReal<arith::SIToFPOp>() * format.smallest).bits();
  wide = wide.unless(size > 0x7bff, special);
  wide = wide.unless(size < 0x400, subnormal);
  return (wide | (bits & 0x8000) << 16).asReal();
}

/// Conversions between f32 and the narrower floats. Each gives null where the processor has one.
class Converter {
 public:
  Converter(Builder& builder, bool hasF16c) : builder_(builder), hasF16c_(hasF16c) {}

  mlir::Value widen(mlir::Value value) const {
    mlir::Type type = mlir::getElementTypeOrSelf(value);
    if (!isEmulated(type)) return nullptr;
    mlir::Value stored = builder_.bitcast(value, integerLike(type));
    Term bits(builder_, builder_.resize(stored, builder_.getI16Type()));
    if (type.isBF16()) return (bits.toInteger<arith::ExtUIOp>() << 16).asReal().value();
    if (type.isF16()) return fromF16Bits(bits).value();
    if (llvm::isa<mlir::Float8E5M2Type>(type)) return fromF16Bits(bits << 8).value();
    // Under a leading zero in its exponent, an E4M3 is an f16 of 2^-8 times its value.
    Term half = (bits << 7 & ~0x4000).unless((bits & 0x7f).equals(0x7f), 0x7e00);
    return (fromF16Bits(half) * 0x1p8).value();
  }

  mlir::Value narrow(mlir::Value value, mlir::Type type) const {
    if (!isEmulated(type)) return nullptr;
    Term x(builder_, value);
    Term bits = type.isBF16() ? roundToBf16(x) >> 16
                : type.isF16()
                    ? narrowToF16(x)
                    : narrowToFp8(x, Format(llvm::cast<mlir::FloatType>(type).getFloatSemantics()));
    return builder_.bitcast(builder_.resize(bits.value(), integerLike(type)), type);
  }

 private:
  bool isEmulated(mlir::Type type) const {
    return type.isF16() ? !hasF16c_ : type.getIntOrFloatBitWidth() < 32;
  }

  mlir::Type integerLike(mlir::Type type) const {
    return builder_.getIntegerType(type.getIntOrFloatBitWidth());
  }

  Term fromF16Bits(Term bits) const {
    if (!hasF16c_) return widenF16(bits.toInteger<arith::ExtUIOp>());
    Term half(builder_, builder_.bitcast(bits.value(), builder_.getF16Type()));
    return half.toReal<arith::ExtFOp>();
  }

  Builder& builder_;
  bool hasF16c_;
};

/// Every op on bf16 is followed by a trip there and back, which need not leave the 32-bit lanes.
mlir::Value expandRoundTrip(Builder& builder, mlir::Operation* op) {
  if (!llvm::isa<arith::ExtFOp>(op)) return nullptr;
  auto narrowed = op->getOperand(0).getDefiningOp<arith::TruncFOp>();
  if (!narrowed || !mlir::getElementTypeOrSelf(narrowed.getType()).isBF16()) return nullptr;
  return (roundToBf16(Term(builder, narrowed.getIn())) & ~0xffff).asReal().value();
}

mlir::Value expand(Builder& builder, mlir::Operation* op, bool hasF16c) {
  Converter converter(builder, hasF16c);
  auto operand = [&](unsigned number) { return Term(builder, op->getOperand(number)); };
  return llvm::TypeSwitch<mlir::Operation*, mlir::Value>(op)
      .Case([&](arith::ExtFOp cast) { return converter.widen(cast.getIn()); })
      .Case([&](arith::TruncFOp cast) {
        return converter.narrow(cast.getIn(), mlir::getElementTypeOrSelf(cast.getType()));
      })
      // Two bitcasts in a row fold away, and the narrow float type with them.
      .Case([&](arith::BitcastOp cast) {
        return builder.bitcast(cast.getIn(), mlir::getElementTypeOrSelf(cast.getType()));
      })
      .Case<arith::MaximumFOp, arith::MinimumFOp>([&](auto) {
        Term bounded = llvm::isa<arith::MaximumFOp>(op) ? operand(1).atLeast(operand(0))
                                                        : operand(1).atMost(operand(0));
        return bounded.unless(operand(0).isNan(), operand(0)).value();
      })
      .Default([](mlir::Operation*) { return nullptr; });
}

}  // namespace

void expandArithmetic(mlir::ModuleOp module, const CpuTarget& target) {
  bool hasF16c = target.has("f16c");
  replaceOps(module, expandRoundTrip);
  replaceOps(module,
             [&](Builder& builder, mlir::Operation* op) { return expand(builder, op, hasF16c); });
}

}  // namespace stepc::codegen::cpu
