#include "compiler/codegen/cpu/expand.h"
#include "compiler/codegen/cpu/formula.h"
#include "llvm/ADT/TypeSwitch.h"

namespace stepc::codegen::cpu {
namespace {

namespace arith = mlir::arith;

constexpr int kOne = 1 << 23;
/// What an f16's exponent lacks of an f32's, and the bits that its mantissa lacks.
constexpr int kRebias = (127 - 15) * kOne;
constexpr int kExtraBits = 13;

/// Shifts right, to nearest even.
Term roundOff(Term bits, int count) {
  Term isOdd = (bits >> count) & 1;
  return (bits + ((1 << (count - 1)) - 1) + isOdd) >> count;
}

Term widenBf16(Term bits) { return (bits << 16).asReal(); }

Term narrowToBf16(Term x) {
  Term rounded = roundOff(x.bits(), 16);
  return rounded.unless(x.isNan(), 0x7fc0);
}

Term widenF16(Term bits) {
  Term size = bits & 0x7fff;
  Term wide = (size << kExtraBits) + kRebias;
  Term special = wide + kRebias;
  Term subnormal = (size.toReal<arith::SIToFPOp>() * 0x1p-24).bits();
  wide = wide.unless(size > 0x7bff, special);
  wide = wide.unless(size < 0x400, subnormal);
  return (wide | (bits & 0x8000) << 16).asReal();
}

Term narrowToF16(Term x) {
  Term size = x.bits() & 0x7fffffff;
  Term narrow = roundOff(size - kRebias, kExtraBits).atMost(0x7c00);
  // The sum's last place is that of a subnormal f16.
  Term subnormal = (size.asReal() + 0.5).bits() & 0x7ff;
  narrow = narrow.unless(size < kRebias + kOne, subnormal);
  narrow = narrow.unless(x.isNan(), 0x7e00);
  return narrow | (x.bits() >> 16 & 0x8000);
}

/// The op's replacement, or null if it stays.
mlir::Value expand(Builder& builder, mlir::Operation* op, bool hasF16c) {
  auto isEmulated = [&](mlir::Type type) { return type.isBF16() || (type.isF16() && !hasF16c); };
  auto operand = [&](unsigned number) { return Term(builder, op->getOperand(number)); };
  return llvm::TypeSwitch<mlir::Operation*, mlir::Value>(op)
      .Case([&](arith::ExtFOp) -> mlir::Value {
        mlir::Type type = mlir::getElementTypeOrSelf(op->getOperand(0));
        if (!isEmulated(type)) return nullptr;
        Term bits = Term(builder, builder.bitcast(op->getOperand(0), builder.getI16Type()))
                        .toInteger<arith::ExtUIOp>();
        return (type.isBF16() ? widenBf16(bits) : widenF16(bits)).value();
      })
      .Case([&](arith::TruncFOp) -> mlir::Value {
        mlir::Type type = mlir::getElementTypeOrSelf(op->getResult(0));
        if (!isEmulated(type)) return nullptr;
        Term bits = type.isBF16() ? narrowToBf16(operand(0)) : narrowToF16(operand(0));
        return builder.bitcast(builder.resize(bits.value(), builder.getI16Type()), type);
      })
      // Two bitcasts in a row fold away, and the 16-bit float type with them.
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
  module.walk([&](mlir::Operation* op) {
    Builder builder(op->getLoc(), op);
    if (mlir::Value replacement = expand(builder, op, hasF16c)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  });
}

}  // namespace stepc::codegen::cpu
