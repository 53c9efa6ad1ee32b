#include "compiler/codegen/builder.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

namespace stepc::codegen {
namespace {

namespace arith = mlir::arith;
using Kind = arith::AtomicRMWKind;

Kind kindOf(train::Reduction reduction, mlir::Type type) {
  struct Kinds {
    Kind real, integer, boolean;
  };
  // In the order of train::Reduction.
  static constexpr Kinds kKinds[] = {{Kind::addf, Kind::addi, Kind::ori},
                                     {Kind::maximumf, Kind::maxs, Kind::ori},
                                     {Kind::minimumf, Kind::mins, Kind::andi},
                                     {Kind::mulf, Kind::muli, Kind::andi}};
  const Kinds& kinds = kKinds[static_cast<int>(reduction)];
  mlir::Type element = mlir::getElementTypeOrSelf(type);
  return element.isFloat() ? kinds.real : element.isInteger(1) ? kinds.boolean : kinds.integer;
}

mlir::Value splatConstant(Builder& builder, mlir::Type type, mlir::TypedAttr element) {
  if (auto vector = llvm::dyn_cast<mlir::VectorType>(type)) {
    element = mlir::DenseElementsAttr::get(vector, llvm::ArrayRef<mlir::Attribute>(element));
  }
  return builder.create<arith::ConstantOp>(element);
}

}  // namespace

mlir::Type arithmeticType(mlir::Type elementType) {
  bool isNarrow = elementType.isF16() || elementType.isBF16() || isFp8(elementType);
  return isNarrow ? mlir::Float32Type::get(elementType.getContext()) : elementType;
}

int64_t lanesOf(mlir::Value value) { return elementCount(value); }

mlir::Type withLanes(mlir::Type elementType, int64_t lanes) {
  return lanes == 1 ? elementType : mlir::VectorType::get({lanes}, elementType);
}

mlir::Type like(mlir::Value value, mlir::Type elementType) {
  return withLanes(elementType, lanesOf(value));
}

mlir::Value Builder::real(mlir::Type type, double value) {
  return splatConstant(*this, type, getFloatAttr(mlir::getElementTypeOrSelf(type), value));
}

mlir::Value Builder::integer(mlir::Type type, int64_t value) {
  return splatConstant(*this, type, getIntegerAttr(mlir::getElementTypeOrSelf(type), value));
}

mlir::Value Builder::plus(mlir::Value lhs, mlir::Value rhs) {
  if (mlir::matchPattern(lhs, mlir::m_Zero())) return rhs;
  return createOrFold<arith::AddIOp>(lhs, rhs);
}

mlir::Value Builder::times(mlir::Value value, int64_t factor) {
  return createOrFold<arith::MulIOp>(value, integer(value.getType(), factor));
}

mlir::Value Builder::over(mlir::Value value, int64_t divisor) {
  return createOrFold<arith::DivUIOp>(value, integer(value.getType(), divisor));
}

mlir::Value Builder::modulo(mlir::Value value, int64_t divisor) {
  return createOrFold<arith::RemUIOp>(value, integer(value.getType(), divisor));
}

mlir::Value Builder::isBelow(mlir::Value value, int64_t limit) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, value,
                                     integer(value.getType(), limit));
}

mlir::Value Builder::atMost(mlir::Value value, mlir::Value limit) {
  return createOrFold<arith::MinSIOp>(value, limit);
}

mlir::Value Builder::clamp(mlir::Value value, int64_t least, int64_t most) {
  value = atMost(value, integer(value.getType(), most));
  return createOrFold<arith::MaxSIOp>(value, integer(value.getType(), least));
}

mlir::Value Builder::entryNumber(mlir::Value value, int64_t entries) {
  return toIndex(clamp(resize(value, getI64Type()), 0, entries - 1));
}

llvm::SmallVector<mlir::Value> Builder::coordinates(mlir::Value number,
                                                    llvm::ArrayRef<int64_t> extents) {
  llvm::SmallVector<mlir::Value> result(extents.size(), number);
  for (size_t axis = extents.size(); axis-- > 1;) {
    result[axis - 1] = over(result[axis], extents[axis]);
    result[axis] = modulo(result[axis], extents[axis]);
  }
  return result;
}

mlir::Value Builder::spread(mlir::Value value, int64_t lanes) {
  if (lanesOf(value) == lanes) return value;
  return createOrFold<mlir::vector::BroadcastOp>(withLanes(value.getType(), lanes), value);
}

mlir::Value Builder::lane(mlir::Value value, int64_t lane) {
  return lanesOf(value) == 1 ? value : createOrFold<mlir::vector::ExtractOp>(value, lane);
}

mlir::Value Builder::fromLanes(llvm::ArrayRef<mlir::Value> lanes) {
  if (lanes.size() == 1) return lanes[0];
  return create<mlir::vector::FromElementsOp>(withLanes(lanes[0].getType(), std::ssize(lanes)),
                                              lanes);
}

mlir::Value Builder::bitcast(mlir::Value value, mlir::Type elementType) {
  if (auto cast = value.getDefiningOp<arith::BitcastOp>()) value = cast.getIn();
  if (mlir::getElementTypeOrSelf(value) == elementType) return value;
  return createOrFold<arith::BitcastOp>(like(value, elementType), value);
}

mlir::Value Builder::resize(mlir::Value value, mlir::Type elementType) {
  mlir::Type from = mlir::getElementTypeOrSelf(value);
  if (from == elementType) return value;
  mlir::Type type = like(value, elementType);
  if (from.getIntOrFloatBitWidth() < elementType.getIntOrFloatBitWidth()) {
    return from.isFloat() ? createOrFold<arith::ExtFOp>(type, value)
                          : createOrFold<arith::ExtSIOp>(type, value);
  }
  if (isFp8(elementType)) {
    // MLIR's folder does not saturate, and would have the targets narrow from other types than f32.
    auto widened = value.getDefiningOp<arith::ExtFOp>();
    if (widened && widened.getIn().getType() == type) return widened.getIn();
    return create<arith::TruncFOp>(type, value);
  }
  return from.isFloat() ? createOrFold<arith::TruncFOp>(type, value)
                        : createOrFold<arith::TruncIOp>(type, value);
}

mlir::Value Builder::roundTo(mlir::Value value, mlir::Type elementType) {
  mlir::Type wide = arithmeticType(elementType);
  return resize(resize(resize(value, wide), elementType), wide);
}

mlir::Value Builder::identity(train::Reduction reduction, mlir::Type type) {
  return splatConstant(
      *this, type,
      arith::getIdentityValueAttr(kindOf(reduction, type), mlir::getElementTypeOrSelf(type), *this,
                                  getLoc()));
}

mlir::Value Builder::combine(train::Reduction reduction, mlir::Value next, mlir::Value partial) {
  return arith::getReductionOp(kindOf(reduction, next.getType()), *this, getLoc(), next, partial);
}

void replaceOps(mlir::Operation* root,
                llvm::function_ref<mlir::Value(Builder&, mlir::Operation*)> replacementOf) {
  root->walk([&](mlir::Operation* op) {
    Builder builder(op->getLoc(), op);
    if (mlir::Value replacement = replacementOf(builder, op)) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  });
}

}  // namespace stepc::codegen
