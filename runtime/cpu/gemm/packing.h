// Copies a block of an input into scratch, as the 32-bit words that a strip multiplies. See
// vectors.h for how to include it.

#ifndef STEPC_RUNTIME_CPU_GEMM_PACKING_H_
#define STEPC_RUNTIME_CPU_GEMM_PACKING_H_

#include <cstdint>

#include "runtime/artifact/elements.h"
#include "runtime/cpu/gemm/tile.h"
#include "runtime/cpu/gemm/vectors.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::gemm {
namespace {

template <typename T>
struct Rows {
  T* data;
  int64_t stride;

  T* at(int64_t row, int64_t column = 0) const { return data + row * stride + column; }
};

/// A matrix of words in either order.
struct Words {
  const float* data;
  int64_t rowStride, columnStride;

  const float* at(int64_t row, int64_t column) const {
    return data + row * rowStride + column * columnStride;
  }
};

/// A matrix cut into row-major panels of `Width` columns, with room to round both of its extents up
/// to whole vectors.
template <int Width>
struct Panels {
  float* data;
  int64_t rowStride, panelStride;

  float* at(int64_t row, uint64_t column) const {
    return data + row * rowStride + column / Width * panelStride + column % Width;
  }
};

/// Gives up to `count` words from `start` on in a line, which is a row or a column, whichever is
/// contiguous. The other lanes are zero.
template <int Lanes, typename T>
struct WideningReader {
  Rows<const T> lines;

  [[gnu::always_inline]] Floats<Lanes> operator()(int64_t line, int64_t start,
                                                  int64_t count) const {
    return load<Lanes>(lines.at(line, start), count);
  }
};

template <int Lanes, int Width, typename Reader>
void packRows(Reader reader, int64_t rows, int64_t columns, Panels<Width> to) {
  for (int64_t row = 0; row < rows; ++row) {
    int64_t column = 0;
    for (; column + Width <= columns; column += Width) {
      float* panelRow = to.at(row, column);
#pragma unroll
      for (int i = 0; i < Width; i += Lanes) store(panelRow + i, reader(row, column + i, Lanes));
    }
    for (; column < columns; column += Lanes) {
      store(to.at(row, column), reader(row, column, columns - column));
    }
  }
}

/// Transposes one square of vectors, which is zero beyond the block.
template <int Lanes, int Width, typename Reader>
[[gnu::always_inline]] inline void packSquare(Reader reader, Block block, Panels<Width> to) {
  Floats<Lanes> square[Lanes];
#pragma unroll
  for (int i = 0; i < Lanes; ++i) {
    square[i] = i < block.columns ? reader(block.column + i, block.row, block.rows) : 0;
  }
  transpose(square);
  float* corner = to.at(block.row, block.column);
#pragma unroll
  for (int i = 0; i < Lanes; ++i) store(corner + i * to.rowStride, square[i]);
}

template <int Lanes, int Width, typename Reader>
void packColumns(Reader reader, int64_t rows, int64_t columns, Panels<Width> to) {
  for (int64_t column = 0; column < columns; column += Lanes) {
    int64_t row = 0;
    for (; row + Lanes <= rows && column + Lanes <= columns; row += Lanes) {
      packSquare<Lanes>(reader, {row, Lanes, column, Lanes}, to);
    }
    for (; row < rows; row += Lanes) {
      packSquare<Lanes>(reader, {row, rows - row, column, columns - column}, to);
    }
  }
}

template <int Lanes, int Width, typename Reader>
void packWords(Reader reader, bool rowMajor, int64_t rows, int64_t columns, Panels<Width> to) {
  auto* copy = rowMajor ? packRows<Lanes, Width, Reader> : packColumns<Lanes, Width, Reader>;
  copy(reader, rows, columns, to);
}

/// Calls `visitor` with a typed pointer to an element.
template <typename Visitor>
void visitElements(const Input& input, int64_t row, int64_t column, const Visitor& visitor) {
  artifact::visitElementType(input.type, [&]<typename T>() {
    if constexpr (kIsInput<T>) {
      visitor(reinterpret_cast<const T*>(input.data) + input.offsetOf(row, column));
    }
  });
}

/// Widens each element to a word.
template <int Lanes, int Width>
void pack(const Input& input, Block block, Panels<Width> to) {
  visitElements(input, block.row, block.column, [&]<typename T>(const T* from) {
    packWords<Lanes>(WideningReader<Lanes, T>{{from, input.leadingDimension}}, input.rowMajor,
                     block.rows, block.columns, to);
  });
}

}  // namespace
}  // namespace stepc::cpu::gemm

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_GEMM_PACKING_H_
