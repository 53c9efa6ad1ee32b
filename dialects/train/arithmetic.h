// What the ops' `buildArithmetic` methods share. Each type is a scalar or a vector.

#ifndef STEPC_DIALECTS_TRAIN_ARITHMETIC_H_
#define STEPC_DIALECTS_TRAIN_ARITHMETIC_H_

#include <cstdint>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/TypeUtilities.h"

namespace stepc::train {

inline bool hasFloats(mlir::Type type) {
  return llvm::isa<mlir::FloatType>(mlir::getElementTypeOrSelf(type));
}

inline unsigned laneWidth(mlir::Type type) {
  return mlir::getElementTypeOrSelf(type).getIntOrFloatBitWidth();
}

inline mlir::Value laneConstant(mlir::ImplicitLocOpBuilder& builder, mlir::Type type,
                                mlir::TypedAttr lane) {
  if (auto vector = llvm::dyn_cast<mlir::VectorType>(type)) {
    lane = mlir::DenseElementsAttr::get(vector, mlir::Attribute(lane));
  }
  return builder.create<mlir::arith::ConstantOp>(lane);
}

inline mlir::Value realConstant(mlir::ImplicitLocOpBuilder& builder, mlir::Type type,
                                double value) {
  return laneConstant(builder, type, builder.getFloatAttr(mlir::getElementTypeOrSelf(type), value));
}

inline mlir::Value integerConstant(mlir::ImplicitLocOpBuilder& builder, mlir::Type type,
                                   int64_t value) {
  llvm::APInt bits = llvm::APInt(64, value).trunc(laneWidth(type));
  return laneConstant(builder, type,
                      builder.getIntegerAttr(mlir::getElementTypeOrSelf(type), bits));
}

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_ARITHMETIC_H_
