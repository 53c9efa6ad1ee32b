// The vector arithmetic of attention. The includer defines STEPC_GEMM_FEATURES, as for vectors.h.

#ifndef STEPC_RUNTIME_CPU_ATTENTION_ARITHMETIC_H_
#define STEPC_RUNTIME_CPU_ATTENTION_ARITHMETIC_H_

#include <cstdint>
#include <numbers>

#include "runtime/cpu/gemm/vectors.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::attention {
namespace {

using gemm::Floats;
using gemm::Vector;

/// `c = a * b`, or `c += a * b`. Only `a` may have any strides, and `columns` is in whole vectors.
struct Product {
  int64_t rows, columns, depth;
  const float* a;
  int64_t aRowStride, aDepthStride;
  const float* b;
  int64_t bStride;
  float* c;
  int64_t cStride;
  bool accumulates = false;
};

template <int Lanes, int Rows, int Vectors>
void multiplyTile(const Product& product, int64_t row, int64_t column) {
  Floats<Lanes> sums[Rows][Vectors] = {};
  const float* a = product.a + row * product.aRowStride;
  const float* b = product.b + column;
  for (int64_t k = 0; k < product.depth; ++k, a += product.aDepthStride, b += product.bStride) {
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
#pragma unroll
      for (int j = 0; j < Vectors; ++j) {
        sums[i][j] += a[i * product.aRowStride] * gemm::load<Lanes>(b + j * Lanes);
      }
    }
  }
  float* c = product.c + row * product.cStride + column;
  const int64_t stride = product.cStride;
  const bool accumulates = product.accumulates;
#pragma unroll
  for (int i = 0; i < Rows; ++i, c += stride) {
#pragma unroll
    for (int j = 0; j < Vectors; ++j) {
      if (accumulates) sums[i][j] += gemm::load<Lanes>(c + j * Lanes);
      gemm::store<Lanes>(c + j * Lanes, sums[i][j]);
    }
  }
}

/// Takes `Rows` rows at a time from `row` on, and then fewer. By default as many as fill the
/// registers.
template <int Lanes, int Rows = Lanes == 16 ? 8 : 6>
void multiply(const Product& product, int64_t row = 0) {
  for (; row + Rows <= product.rows; row += Rows) {
    int64_t column = 0;
    for (; column + 2 * Lanes <= product.columns; column += 2 * Lanes) {
      multiplyTile<Lanes, Rows, 2>(product, row, column);
    }
    if (column < product.columns) multiplyTile<Lanes, Rows, 1>(product, row, column);
  }
  if constexpr (Rows > 1) multiply<Lanes, (Rows > 4 ? 4 : Rows / 2)>(product, row);
}

/// For x <= 0, within 2 ulp, and 0 where the result would be subnormal.
template <int Lanes>
[[gnu::always_inline]] inline Floats<Lanes> exponential(Floats<Lanes> x) {
  // Adding this leaves the nearest integer, plus the exponent's bias, in the low bits.
  constexpr float kRounder = 0x1.8p23F + 127;
  constexpr float kLn2High = 0x1.62e4p-1F;
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  Floats<Lanes> shifted = x * std::numbers::log2e_v<float> + kRounder;
  Floats<Lanes> n = shifted - kRounder;
  Floats<Lanes> r = x - n * kLn2High - n * kLn2Low;
  Floats<Lanes> series = 1.0F / 5040;
  for (float term : {1.0F / 720, 1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = series * r + term;
  }
  auto power = gemm::reinterpret<float>(gemm::reinterpret<uint32_t>(shifted) << 23);
  return x < -87.0F ? 0.0F : series * power;
}

/// What `train.random_uniform` gives at `first + offsets`: Threefry-2x32-20's low 24 bits.
template <int Lanes>
Floats<Lanes> uniform(uint64_t key, uint64_t first, Vector<uint64_t, Lanes> offsets) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  uint32_t keys[] = {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32), 0x1BD11BDA};
  keys[2] ^= keys[0] ^ keys[1];
  Vector<uint64_t, Lanes> counters = offsets + first;
  Vector<uint32_t, Lanes> low = gemm::convert<uint32_t>(counters) + keys[0];
  Vector<uint32_t, Lanes> high = gemm::convert<uint32_t>(counters >> 32) + keys[1];
#pragma unroll
  for (uint32_t round = 1; round <= 20; ++round) {
    int bits = kRotations[(round - 1) % 8];
    low += high;
    high = (high << bits | high >> (32 - bits)) ^ low;
    if (round % 4 != 0) continue;
    low += keys[round / 4 % 3];
    high += keys[(round / 4 + 1) % 3] + round / 4;
  }
  return gemm::convert<float>(gemm::reinterpret<int32_t>(low & 0xffffffU)) * 0x1p-24F;
}

}  // namespace
}  // namespace stepc::cpu::attention

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_ATTENTION_ARITHMETIC_H_
