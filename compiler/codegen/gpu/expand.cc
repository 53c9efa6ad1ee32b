#include "compiler/codegen/gpu/expand.h"

#include <algorithm>
#include <string>

#include "compiler/codegen/formula.h"
#include "compiler/codegen/gpu/block.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace stepc::codegen::gpu {
namespace {

namespace arith = mlir::arith;
namespace LLVM = mlir::LLVM;

llvm::StringRef pairOf(mlir::Type type) {
  if (!isFp8(type)) return type.isF16() ? "f16x2" : "bf16x2";
  return llvm::isa<mlir::Float8E5M2Type>(type) ? "e5m2x2" : "e4m3x2";
}

/// Rounds f32 two lanes at a time, which is also faster. The lanes are a power of two, and may be
/// one only for FP8.
mlir::Value narrowPairs(Builder& builder, mlir::Value value, mlir::Type type) {
  int64_t lanes = lanesOf(value);
  unsigned width = type.getIntOrFloatBitWidth();
  mlir::Type word = builder.getIntegerType(2 * width);
  std::string name = ((isFp8(type) ? "ff.to." : "ff2") + pairOf(type) + ".rn").str();
  Values pairs;
  for (int64_t low = 0; low < lanes; low += 2) {
    mlir::Value pair = callIntrinsic(builder, name, isFp8(type) ? word : withLanes(type, 2),
                                     {builder.lane(value, low + 1), builder.lane(value, low)});
    pairs.push_back(builder.createOrFold<LLVM::BitcastOp>(word, pair));
  }
  mlir::Type bits = like(value, builder.getIntegerType(width));
  if (lanes == 1) return builder.bitcast(builder.resize(pairs[0], bits), type);
  return builder.bitcast(builder.create<LLVM::BitcastOp>(bits, builder.fromLanes(pairs)), type);
}

mlir::Value widenFp8(Builder& builder, mlir::Value value) {
  int64_t lanes = lanesOf(value);
  mlir::Value bytes = builder.bitcast(value, builder.getI8Type());
  mlir::Type type = withLanes(builder.getI16Type(), std::max<int64_t>(lanes / 2, 1));
  mlir::Value pairs =
      lanes == 1 ? builder.resize(bytes, type) : builder.create<LLVM::BitcastOp>(type, bytes);
  Values halves;
  for (int64_t low = 0; low < lanes; low += 2) {
    mlir::Value both =
        callIntrinsic(builder, pairOf(mlir::getElementTypeOrSelf(value)) + ".to.f16x2.rn",
                      withLanes(builder.getF16Type(), 2), builder.lane(pairs, low / 2));
    halves.append({builder.lane(both, 0), builder.lane(both, 1)});
  }
  halves.truncate(lanes);
  return builder.resize(builder.fromLanes(halves), builder.getF32Type());
}

/// `div.rn` has a slow path, which a dividend of 0 is enough for, and a masked softmax has many. So
/// the lanes share their divisor's reciprocal, and each corrects its quotient by the remainder.
/// That too rounds correctly, unless the quotient is so small that the remainder underflows.
mlir::Value divideByScalar(Builder& builder, mlir::Value dividends, mlir::Value scalar) {
  constexpr int kUnit = 1 << 23;  // Of an f32's exponent.
  Term divisor(builder, scalar);
  // Scaling both sides to a divisor near 1 keeps its reciprocal normal.
  Term exponent = divisor.bits() & (255 * kUnit);
  Term scale = (exponent.constant(253 * kUnit) - exponent).atLeast(kUnit).asReal();
  divisor = divisor * scale;
  auto spread = [&](Term term) {
    return Term(builder, builder.spread(term.value(), lanesOf(dividends)));
  };
  Term reciprocal = spread(divisor.constant(1) / divisor);
  Term dividend = Term(builder, dividends) * spread(scale);

  Term estimate = dividend * reciprocal;
  Term remainder = estimate.make<mlir::math::FmaOp>(estimate.value(), spread(divisor * -1).value(),
                                                    dividend.value());
  Term corrected =
      estimate.make<mlir::math::FmaOp>(remainder.value(), reciprocal.value(), estimate.value());
  // Zeros and infinities are right as they are, and the correction would spoil them.
  Term differs =
      estimate.make<arith::CmpFOp>(arith::CmpFPredicate::ONE, corrected.value(), estimate.value());
  return estimate.unless(differs, corrected).value();
}

/// The op's replacement, or null if it stays.
mlir::Value expand(Builder& builder, mlir::Operation* op) {
  return llvm::TypeSwitch<mlir::Operation*, mlir::Value>(op)
      .Case([&](arith::ExtFOp widen) -> mlir::Value {
        if (!isFp8(widen.getIn().getType())) return nullptr;
        return builder.resize(widenFp8(builder, widen.getIn()),
                              mlir::getElementTypeOrSelf(widen.getType()));
      })
      .Case([&](arith::TruncFOp narrow) -> mlir::Value {
        mlir::Type type = mlir::getElementTypeOrSelf(narrow.getType());
        if (type.isF32() || (!isFp8(type) && lanesOf(narrow) == 1)) return nullptr;
        return narrowPairs(builder, builder.resize(narrow.getIn(), builder.getF32Type()), type);
      })
      .Case([&](arith::DivFOp divide) -> mlir::Value {
        auto shared = divide.getRhs().getDefiningOp<mlir::vector::BroadcastOp>();
        if (!shared || !shared.getSourceType().isF32()) return nullptr;
        return divideByScalar(builder, divide.getLhs(), shared.getSource());
      })
      .Default([](mlir::Operation*) { return nullptr; });
}

}  // namespace

void expandArithmetic(mlir::ModuleOp module) { replaceOps(module, expand); }

}  // namespace stepc::codegen::gpu
