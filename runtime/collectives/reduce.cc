#include "runtime/collectives/reduce.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <type_traits>

#include "runtime/artifact/elements.h"

namespace stepc {
namespace {

template <typename T, typename Wide, typename Combine>
void reduceWith(Combine combine, std::span<const std::byte* const> sources, std::byte* destination,
                int64_t count) {
  constexpr int64_t kBlock = 512;
  Wide partial[kBlock];
  for (int64_t begin = 0; begin < count; begin += kBlock) {
    int64_t size = std::min(kBlock, count - begin);
    std::copy_n(reinterpret_cast<const T*>(sources.front()) + begin, size, partial);
    for (const std::byte* source : sources.subspan(1)) {
      const T* next = reinterpret_cast<const T*>(source) + begin;
      for (int64_t i = 0; i < size; ++i) partial[i] = combine(partial[i], Wide(next[i]));
    }
    T* out = reinterpret_cast<T*>(destination) + begin;
    for (int64_t i = 0; i < size; ++i) out[i] = T(partial[i]);
  }
}

constexpr auto kMaximum = [](auto a, auto b) { return a > b || std::isnan(a) ? a : b; };
constexpr auto kMinimum = [](auto a, auto b) { return a < b || std::isnan(a) ? a : b; };

}  // namespace

void reduce(artifact::ElementType type, artifact::Reduction reduction,
            std::span<const std::byte* const> sources, std::byte* destination, int64_t count) {
  artifact::visitElementType(type, [&]<typename T>() {
    using Wide = artifact::Accumulator<T>;
    using Ordered = std::conditional_t<std::is_integral_v<T>, T, Wide>;
    switch (reduction) {
      case artifact::Reduction::Sum:
        return reduceWith<T, Wide>(std::plus(), sources, destination, count);
      case artifact::Reduction::Product:
        return reduceWith<T, Wide>(std::multiplies(), sources, destination, count);
      case artifact::Reduction::Max:
        return reduceWith<T, Ordered>(kMaximum, sources, destination, count);
      case artifact::Reduction::Min:
        return reduceWith<T, Ordered>(kMinimum, sources, destination, count);
    }
  });
}

}  // namespace stepc
