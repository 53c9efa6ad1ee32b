// Copies between attention's operands, in their own types, and f32 scratch.
// The includer defines STEPC_GEMM_FEATURES, as for vectors.h.

#ifndef STEPC_RUNTIME_CPU_ATTENTION_COPIES_H_
#define STEPC_RUNTIME_CPU_ATTENTION_COPIES_H_

#include <cstdint>
#include <limits>

#include "runtime/cpu/attention/heads.h"
#include "runtime/cpu/gemm/vectors.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::attention {
namespace {

using gemm::Floats;

/// The score of a key that a query does not see.
constexpr float kHidden = -std::numeric_limits<float>::infinity();

/// The first rows and columns of a matrix.
template <int Lanes>
struct Window {
  Matrices matrix;
  int64_t rows, columns;

  /// A boolean becomes what it adds to a score.
  [[gnu::always_inline]] Floats<Lanes> load(int64_t row, int64_t column) const {
    using enum artifact::ElementType;
    int64_t count = columns - column;
    if (matrix.type == F32) [[likely]] {
      return gemm::load<Lanes>(at<float>(row, column), count);
    }
    if (matrix.type == BF16) return gemm::load<Lanes>(at<artifact::BFloat16>(row, column), count);
    if (matrix.type == F16) return gemm::load<Lanes>(at<_Float16>(row, column), count);
    auto bytes = gemm::read<uint8_t, Lanes>(at<uint8_t>(row, column), count);
    return gemm::convert<int32_t>(bytes) != 0 ? Floats<Lanes>(0) : Floats<Lanes>(kHidden);
  }

  [[gnu::always_inline]] void store(int64_t row, int64_t column, Floats<Lanes> values) const {
    using enum artifact::ElementType;
    int64_t count = columns - column;
    if (matrix.type == F32) [[likely]] {
      return gemm::store<Lanes>(at<float>(row, column), values, count);
    }
    if (matrix.type == F16) return gemm::store<Lanes>(at<_Float16>(row, column), values, count);
    gemm::store<Lanes>(at<artifact::BFloat16>(row, column), values, count);
  }

  /// Whole vectors are written, with zeros past the last column.
  void copyTo(float* to, int64_t stride, float factor = 1) const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < stride; column += Lanes) {
        Floats<Lanes> values = column < columns ? load(row, column) * factor : 0;
        gemm::store<Lanes>(to + row * stride + column, values);
      }
    }
  }

  void copyFrom(const float* from, int64_t stride) const {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < columns; column += Lanes) {
        store(row, column, gemm::load<Lanes>(from + row * stride + column));
      }
    }
  }

  /// Each column becomes kBlock elements, with `padding` past the last row.
  void transposeTo(float* to, float factor = 1, float padding = 0) const {
    for (int first = 0; first < kBlock; first += Lanes) {
      for (int64_t column = 0; column < columns; column += Lanes) {
        Floats<Lanes> square[Lanes];
#pragma unroll
        for (int i = 0; i < Lanes; ++i) {
          square[i] = first + i < rows ? load(first + i, column) * factor : padding;
        }
        gemm::transpose<Lanes>(square);
#pragma unroll
        for (int i = 0; i < Lanes; ++i) {
          if (column + i < columns)
            gemm::store<Lanes>(to + (column + i) * kBlock + first, square[i]);
        }
      }
    }
  }

  /// The reverse, with a factor for each row.
  void transposeFrom(const float* from, const Floats<Lanes> (&factors)[kBlock / Lanes]) const {
    for (int first = 0; first < rows; first += Lanes) {
      for (int64_t column = 0; column < columns; column += Lanes) {
        Floats<Lanes> square[Lanes] = {};
#pragma unroll
        for (int i = 0; i < Lanes; ++i) {
          if (column + i >= columns) continue;
          square[i] =
              gemm::load<Lanes>(from + (column + i) * kBlock + first) * factors[first / Lanes];
        }
        gemm::transpose<Lanes>(square);
#pragma unroll
        for (int i = 0; i < Lanes; ++i) {
          if (first + i < rows) store(first + i, column, square[i]);
        }
      }
    }
  }

 private:
  template <typename T>
  T* at(int64_t row, int64_t column) const {
    return reinterpret_cast<T*>(matrix.data + row * matrix.rowStride) + column;
  }
};

}  // namespace
}  // namespace stepc::cpu::attention

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_ATTENTION_COPIES_H_
