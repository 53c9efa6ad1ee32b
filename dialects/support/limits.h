// The sizes that stepc accepts. They keep every count of elements or bytes far from overflow.

#ifndef STEPC_DIALECTS_SUPPORT_LIMITS_H_
#define STEPC_DIALECTS_SUPPORT_LIMITS_H_

#include <cstdint>

#include "llvm/ADT/ArrayRef.h"
#include "mlir/IR/BuiltinTypeInterfaces.h"

namespace stepc {

inline constexpr int64_t kMaxRank = 16;
inline constexpr int64_t kMaxElements = int64_t{1} << 40;

inline bool isWithinLimits(llvm::ArrayRef<int64_t> shape) {
  // An extent of 0 counts as 1, so that the strides of an empty tensor are bounded too.
  int64_t elements = 1;
  for (int64_t extent : shape) {
    if (extent < 0 || extent > kMaxElements / elements) return false;
    elements *= extent == 0 ? 1 : extent;
  }
  return std::ssize(shape) <= kMaxRank;
}

inline bool isWithinLimits(mlir::ShapedType type) {
  return type.hasRank() && isWithinLimits(type.getShape());
}

}  // namespace stepc

#endif  // STEPC_DIALECTS_SUPPORT_LIMITS_H_
