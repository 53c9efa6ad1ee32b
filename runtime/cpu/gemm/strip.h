// The innermost loop: a few rows of lhs times the panels of rhs, summed in registers. See vectors.h
// for how to include it.

#ifndef STEPC_RUNTIME_CPU_GEMM_STRIP_H_
#define STEPC_RUNTIME_CPU_GEMM_STRIP_H_

#include <algorithm>
#include <cstdint>

#include "runtime/cpu/gemm/lookahead.h"
#include "runtime/cpu/gemm/packing.h"
#include "runtime/cpu/gemm/tile.h"
#include "runtime/cpu/gemm/vectors.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::gemm {
namespace {

/// sums = lhs * rhs + (addend, unless it is null), for up to kStripRows rows. `Arithmetic` says
/// what a word of lhs and rhs holds, and how to multiply two.
template <typename Arithmetic, int Lanes, int PanelVectors>
struct Strip {
  static constexpr int kPanelColumns = Lanes * PanelVectors;

  Words lhs;
  Panels<kPanelColumns> rhs;
  Rows<const float> addend;
  Rows<float> sums;
  /// In words.
  int64_t depth;
  /// In a row of `sums`.
  int64_t vectors;
  Lookaheads& lookaheads;

  template <int RowCount = kStripRows>
  void multiply(int64_t rows) const {
    if constexpr (RowCount > 1) {
      if (rows < RowCount) return multiply<RowCount - 1>(rows);
    }
    multiplyPanels<RowCount, PanelVectors>(0);
  }

  /// For a whole strip. It fills the first `panels` of rhs from `unpacked` as it uses them, which
  /// takes no time beside the arithmetic.
  void multiplyAndPack(Rows<const float> unpacked, int64_t panels) const {
    for (int64_t column = 0; column < panels * kPanelColumns; column += kPanelColumns) {
      multiplyPanel<kStripRows, PanelVectors, true>(column,
                                                    {unpacked.at(0, column), unpacked.stride});
    }
    multiplyPanels<kStripRows, PanelVectors>(panels * PanelVectors);
  }

 private:
  /// The steps along k between one prefetch and the next, and the lines that it fetches.
  static constexpr int kUnrolled = 4;
  static constexpr int kLinesAtOnce = Lanes > 8 ? 2 : 1;
  /// How far ahead an unpacked rhs is fetched.
  static constexpr int kRowsAhead = 12;
  static constexpr int kLineFloats = kCacheLineBytes / sizeof(float);

  /// From the column of the given vector to the last, in panels that get narrower at the end.
  template <int RowCount, int Vectors>
  void multiplyPanels(int64_t vector) const {
    for (; vector + Vectors <= vectors; vector += Vectors) {
      multiplyPanel<RowCount, Vectors, false>(vector * Lanes, {});
    }
    if constexpr (Vectors > 1) multiplyPanels<RowCount, Vectors - 1>(vector);
  }

  /// Where a panel's loop has come to along k.
  struct Cursor {
    Words lhs;
    float* panel;
    Rows<const float> unpacked;
  };

  /// The empty assembly keeps the steps in order. LLVM would otherwise move the next steps' loads
  /// ahead, and keep an offset for each, and spill the totals to make room.
  template <bool Packs, int RowCount, int Vectors>
  [[gnu::always_inline]] static void addOuterProduct(Floats<Lanes> (&totals)[RowCount][Vectors],
                                                     Cursor& at) {
    Floats<Lanes> right[Vectors];
#pragma unroll
    for (int i = 0; i < Vectors; ++i) {
      right[i] = load<Lanes>((Packs ? at.unpacked.data : at.panel) + i * Lanes);
      if constexpr (Packs) {
        store(at.panel + i * Lanes, right[i]);
        if (i * Lanes % kLineFloats == 0) __builtin_prefetch(at.unpacked.at(kRowsAhead, i * Lanes));
      }
    }
#pragma unroll
    for (int row = 0; row < RowCount; ++row) {
      float left = *at.lhs.at(row, 0);
#pragma unroll
      for (int i = 0; i < Vectors; ++i) {
        Arithmetic::addProduct(totals[row][i], left, right[i]);
        asm volatile("" : : "v"(float{totals[row][i][0]}));
      }
    }
    at.lhs.data += at.lhs.columnStride;
    asm volatile("" : "+r"(at.lhs.data) : : "memory");
    at.panel += kPanelColumns;
    if constexpr (Packs) at.unpacked.data += at.unpacked.stride;
  }

  template <int RowCount, int Vectors, bool Packs>
  [[gnu::noinline]] void multiplyPanel(int64_t column, Rows<const float> unpacked) const {
#pragma unroll
    for (int row = 0; row < RowCount; ++row) {
#pragma unroll
      for (int i = Vectors * Lanes - 1; i >= 0; i -= kLineFloats) {
        __builtin_prefetch(sums.at(row, column + i));
      }
    }
    Floats<Lanes> totals[RowCount][Vectors] = {};
    Cursor cursor{lhs, rhs.at(0, column), unpacked};
    int64_t left = depth;
    for (Lookahead* pending = nullptr;
         !Packs && left >= kUnrolled && (pending = lookaheads.soonestNeeded());) {
      Lookahead inRegisters = *pending;
      int64_t rounds = std::min(left / kUnrolled, (inRegisters.linesLeft() - 1) / kLinesAtOnce + 1);
      left -= rounds * kUnrolled;
      for (; rounds > 0; --rounds) {
#pragma unroll
        for (int i = 0; i < kUnrolled; ++i) {
          if (i < kLinesAtOnce) inRegisters.step();
          addOuterProduct<Packs>(totals, cursor);
        }
      }
      *pending = inRegisters;
    }
#pragma unroll kUnrolled
    for (; left > 0; --left) addOuterProduct<Packs>(totals, cursor);
    write(totals, column);
  }

  template <int RowCount, int Vectors>
  [[gnu::always_inline]] void write(Floats<Lanes> (&totals)[RowCount][Vectors],
                                    int64_t column) const {
    // Copies, which the stores cannot change.
    const Rows<const float> from = addend;
    const Rows<float> to = sums;
#pragma unroll
    for (int row = 0; row < RowCount; ++row) {
#pragma unroll
      for (int i = 0; i < Vectors; ++i) {
        if (from.data) totals[row][i] += load<Lanes>(from.at(row, column + i * Lanes));
        store(to.at(row, column + i * Lanes), totals[row][i]);
      }
    }
  }
};

}  // namespace
}  // namespace stepc::cpu::gemm

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_GEMM_STRIP_H_
