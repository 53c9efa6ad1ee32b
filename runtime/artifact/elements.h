// The C++ types of the artifact's element types.

#ifndef STEPC_RUNTIME_ARTIFACT_ELEMENTS_H_
#define STEPC_RUNTIME_ARTIFACT_ELEMENTS_H_

#include <bit>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

/// The upper half of a float. Unlike __bf16, it converts without a library call.
class BFloat16 {
 public:
  BFloat16() = default;
  explicit BFloat16(float value) {
    auto bits = std::bit_cast<uint32_t>(value);
    uint32_t nearestEven = bits + 0x7fff + (bits >> 16 & 1);
    bits_ = std::isnan(value) ? 0x7fc0 : nearestEven >> 16;
  }
  operator float() const { return std::bit_cast<float>(uint32_t{bits_} << 16); }

 private:
  uint16_t bits_;
};

/// Calls `visitor.template operator()<T>()` with the type of an element in memory.
template <typename Visitor>
auto visitElementType(ElementType type, Visitor&& visitor) {
  switch (type) {
    case ElementType::F32:
      return visitor.template operator()<float>();
    case ElementType::F64:
      return visitor.template operator()<double>();
    case ElementType::F16:
      return visitor.template operator()<_Float16>();
    case ElementType::BF16:
      return visitor.template operator()<BFloat16>();
    case ElementType::Bool:
      return visitor.template operator()<bool>();
    case ElementType::I8:
      return visitor.template operator()<int8_t>();
    case ElementType::I16:
      return visitor.template operator()<int16_t>();
    case ElementType::I32:
      return visitor.template operator()<int32_t>();
    case ElementType::I64:
      return visitor.template operator()<int64_t>();
  }
  __builtin_unreachable();
}

/// The type to add and multiply elements in: integers wrap, and narrow floats are rounded once.
template <typename T>
using Accumulator =
    std::conditional_t<std::is_integral_v<T>, uint64_t,
                       std::conditional_t<std::is_same_v<T, double>, double, float>>;

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_ELEMENTS_H_
