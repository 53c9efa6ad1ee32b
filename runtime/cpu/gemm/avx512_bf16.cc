// Multiplies bf16 as it is, two steps along k at a time, and leaves other types to kAvx512.

#define STEPC_GEMM_FEATURES "avx512f,avx512vl,avx512bw,avx512dq,avx512bf16,fma,f16c"
#include <immintrin.h>

#include <algorithm>
#include <cstdint>

#include "runtime/cpu/gemm/multiply.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::gemm {
namespace {

using artifact::BFloat16;

constexpr int kLanes = 16, kPanelVectors = 4;

/// Reads as WideningReader does, where k runs along the lines. An odd `depth` is padded with zero.
struct PairsAlongLines {
  Rows<const BFloat16> lines;
  int64_t depth;

  [[gnu::always_inline]] Floats<kLanes> operator()(int64_t line, int64_t start, int64_t) const {
    auto halves = read<uint16_t, 2 * kLanes>(lines.at(line, 2 * start), depth - 2 * start);
    return __builtin_bit_cast(Floats<kLanes>, halves);
  }
};

/// Likewise where k numbers the lines, so that two of them make a line of words.
struct PairsAcrossLines {
  Rows<const BFloat16> lines;
  int64_t depth;

  [[gnu::always_inline]] Floats<kLanes> operator()(int64_t line, int64_t start,
                                                   int64_t count) const {
    auto words = convert<uint32_t>(read<uint16_t, kLanes>(lines.at(2 * line, start), count));
    if (2 * line + 1 < depth) {
      words |= convert<uint32_t>(read<uint16_t, kLanes>(lines.at(2 * line + 1, start), count))
               << 16;
    }
    return reinterpret<float>(words);
  }
};

/// As Widened, but a word is two elements that are neighbours along k.
struct Pairs {
  static constexpr int kSteps = 2;

  [[gnu::always_inline]] static void addProduct(Floats<kLanes>& sum, float left,
                                                Floats<kLanes> right) {
    sum = _mm512_dpbf16_ps(sum, __builtin_bit_cast(__m512bh, Floats<kLanes>(left)),
                           __builtin_bit_cast(__m512bh, right));
  }

  static const BFloat16* cornerOf(const Input& input, Block block) {
    return reinterpret_cast<const BFloat16*>(input.data) + input.offsetOf(block.row, block.column);
  }

  static Words inPlace(const Input& input, Block block, Side side) {
    const BFloat16* corner = cornerOf(input, block);
    if (side == Side::kRight || !input.rowMajor || block.columns % 2 != 0 ||
        input.leadingDimension % 2 != 0 ||
        reinterpret_cast<uintptr_t>(corner) % sizeof(float) != 0) {
      return {};
    }
    return {reinterpret_cast<const float*>(corner), input.leadingDimension / 2, 1};
  }

  template <int Width>
  static void pack(const Input& input, Block block, Side side, Panels<Width> to) {
    Rows<const BFloat16> lines{cornerOf(input, block), input.leadingDimension};
    bool isLeft = side == Side::kLeft;
    int64_t depth = isLeft ? block.columns : block.rows, words = (depth + 1) / 2;
    int64_t rows = isLeft ? block.rows : words, columns = isLeft ? words : block.columns;
    if (isLeft == input.rowMajor) {
      packWords<kLanes>(PairsAlongLines{lines, depth}, input.rowMajor, rows, columns, to);
    } else {
      packWords<kLanes>(PairsAcrossLines{lines, depth}, input.rowMajor, rows, columns, to);
    }
  }
};

void multiply(const Tile& tile, const Tile* next, Scratch& scratch) {
  if (tile.lhs.type != artifact::ElementType::BF16) return kAvx512.multiply(tile, next, scratch);
  Multiplier<kLanes, kPanelVectors, Pairs>::multiply(tile, next, scratch);
}

}  // namespace

constexpr Engine kAvx512Bf16{"avx512bf16", STEPC_GEMM_FEATURES, kLanes, kLanes* kPanelVectors,
                             multiply};

}  // namespace stepc::cpu::gemm

#pragma clang attribute pop
