// Multiplies one tile. See vectors.h for how to include it.
//
// For each block of k, rhs is packed into panels as wide as the registers allow. Each strip of lhs
// then meets every panel in turn, so that the result is written along its rows. Meanwhile the next
// strip and the next block are prefetched.

#ifndef STEPC_RUNTIME_CPU_GEMM_MULTIPLY_H_
#define STEPC_RUNTIME_CPU_GEMM_MULTIPLY_H_

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "runtime/cpu/gemm/epilogue.h"
#include "runtime/cpu/gemm/lookahead.h"
#include "runtime/cpu/gemm/matrix_vector.h"
#include "runtime/cpu/gemm/packing.h"
#include "runtime/cpu/gemm/strip.h"
#include "runtime/cpu/gemm/tile.h"
#include "runtime/cpu/gemm/vectors.h"

#pragma clang attribute push(__attribute__((target(STEPC_GEMM_FEATURES))), apply_to = function)

namespace stepc::cpu::gemm {
namespace {

/// The arithmetic of every processor: a word is one element, widened to f32.
template <int Lanes>
struct Widened {
  /// The steps along k in a word.
  static constexpr int kSteps = 1;

  [[gnu::always_inline]] static void addProduct(Floats<Lanes>& sum, float left,
                                                Floats<Lanes> right) {
    sum += left * right;
  }

  /// Null unless the block is made of words already.
  static Words inPlace(const Input& input, Block block, Side) {
    if (input.type != artifact::ElementType::F32) return {};
    return {reinterpret_cast<const float*>(input.data) + input.offsetOf(block.row, block.column),
            input.offsetOf(1, 0), input.offsetOf(0, 1)};
  }

  template <int Width>
  static void pack(const Input& input, Block block, Side, Panels<Width> to) {
    gemm::pack<Lanes>(input, block, to);
  }
};

/// One block of k in a tile, which is null after the last.
struct Stage {
  const Tile* tile;
  int64_t k;

  int64_t depth() const { return std::min(tile->blockDepth, tile->depth - k); }
  bool isLast() const { return k + tile->blockDepth >= tile->depth; }
  Block rhs() const { return {k, depth(), 0, tile->columns}; }
  /// As much as is packed at a time. A transposition takes several strips, to use whole vectors.
  Block lhs(int64_t row) const {
    int64_t rows = tile->lhs.rowMajor ? kStripRows : kPackedRows;
    return {row, std::min(rows, tile->rows - row), k, depth()};
  }
};

/// `PanelVectors` is chosen so that a strip's sums with one panel nearly fill the registers.
template <int Lanes, int PanelVectors, typename Arithmetic = Widened<Lanes>>
class Multiplier {
 public:
  static void multiply(const Tile& tile, const Tile* next, Scratch& scratch) {
    if (tile.form != Form::kMatrix) return multiplyByVector<Lanes>(tile, scratch);
    Multiplier multiplier(tile, scratch);
    for (int64_t k = 0; k < tile.depth; k += tile.blockDepth) {
      Stage stage{&tile, k}, following{&tile, k + tile.blockDepth};
      multiplier.multiplyStage(stage, following.k < tile.depth ? following : Stage{next, 0});
    }
  }

 private:
  static constexpr int kPanelColumns = Lanes * PanelVectors;

  Multiplier(const Tile& tile, Scratch& scratch)
      : tile_(tile),
        scratch_(scratch),
        vectors_((tile.columns + Lanes - 1) / Lanes),
        rhs_{scratch.rhs, kPanelColumns, (tile.blockDepth + 1) * kPanelColumns} {
    for (size_t i = 0; i < tile.neededNext.size(); ++i) {
      ahead_.afterwards[i] = Lookahead(tile.neededNext[i]);
    }
  }

  void multiplyStage(Stage stage, Stage following) {
    Words unpacked = Arithmetic::inPlace(tile_.rhs, stage.rhs(), Side::kRight);
    bool stripPacks = unpacked.columnStride == 1 && tile_.rows >= kStripRows;
    int64_t unpackedPanels = stripPacks ? tile_.columns / kPanelColumns : 0;
    packRhs(stage.rhs(), unpackedPanels * kPanelColumns);
    if (following.tile && tile_.isLarge) ahead_.rhs = {following.tile->rhs, following.rhs()};

    bool finishes = stage.isLast() && !tile_.out.holdsSums;
    for (int64_t row = 0; row < tile_.rows; row += kStripRows) {
      int64_t rows = std::min<int64_t>(kStripRows, tile_.rows - row);
      Rows<float> sums = sumsAt(row);
      Strip<Arithmetic, Lanes, PanelVectors> strip{
          .lhs = lhsStrip(stage, following, row),
          .rhs = rhs_,
          .addend = stage.k == 0 ? firstAddend(row) : Rows<const float>{sums.data, sums.stride},
          .sums = {finishes ? scratch_.strip : sums.data, sums.stride},
          .depth = (stage.depth() + Arithmetic::kSteps - 1) / Arithmetic::kSteps,
          .vectors = vectors_,
          .lookaheads = ahead_};
      if (finishes && tile_.isLarge)
        ahead_.out = {tile_.out.matrix(), {row, rows, 0, tile_.columns}};
      if (row == 0 && stripPacks) {
        strip.multiplyAndPack({unpacked.data, unpacked.rowStride}, unpackedPanels);
      } else {
        strip.multiply(rows);
      }
      if (finishes) finish<Lanes>(tile_, row, rows, strip.sums.data, strip.sums.stride);
    }
  }

  /// From `column` on, which starts a panel.
  void packRhs(Block block, int64_t column) const {
    if (column == block.columns) return;
    Panels<kPanelColumns> rest{rhs_.at(0, column), rhs_.rowStride, rhs_.panelStride};
    Arithmetic::pack(tile_.rhs, {block.row, block.rows, column, block.columns - column},
                     Side::kRight, rest);
  }

  /// Strips must be asked for in order.
  Words lhsStrip(Stage stage, Stage following, int64_t row) {
    int64_t within = tile_.lhs.rowMajor ? 0 : row % kPackedRows;
    if (within == 0) {
      Block block = stage.lhs(row);
      bool isCached = !tile_.isLarge || (tile_.lhs.rowMajor && tile_.rows <= kFewRows);
      if (!isCached) expectLhs(stage, following, row + block.rows);
      lhs_ = readLhs(block);
    }
    return {lhs_.at(within, 0), lhs_.rowStride, lhs_.columnStride};
  }

  void expectLhs(Stage stage, Stage following, int64_t row) {
    if (row < tile_.rows) {
      ahead_.lhs = {tile_.lhs, stage.lhs(row)};
    } else if (following.tile) {
      ahead_.lhs = {following.tile->lhs, following.lhs(0)};
    }
  }

  /// A strip takes little of each cache line of a column-major lhs, so a large one is transposed.
  Words readLhs(Block block) const {
    if (tile_.lhs.rowMajor || !tile_.isLarge) {
      if (Words words = Arithmetic::inPlace(tile_.lhs, block, Side::kLeft); words.data)
        return words;
    }
    Arithmetic::pack(tile_.lhs, block, Side::kLeft,
                     Panels<kPanelColumns>{scratch_.lhs, Scratch::kLhsStride, kPanelColumns});
    return {scratch_.lhs, Scratch::kLhsStride, 1};
  }

  Rows<float> sumsAt(int64_t row) const {
    const Output& out = tile_.out;
    Rows<float> sums = out.holdsSums
                           ? Rows<float>{reinterpret_cast<float*>(out.data), out.leadingDimension}
                           : Rows<float>{scratch_.sums, vectors_ * Lanes};
    return {sums.at(row), sums.stride};
  }

  Rows<const float> firstAddend(int64_t row) const {
    const Output& out = tile_.out;
    if (!out.holdsSums) return {};
    if (out.accumulate) return {sumsAt(row).data, out.leadingDimension};
    return {reinterpret_cast<const float*>(out.bias), 0};
  }

  const Tile& tile_;
  Scratch& scratch_;
  /// In a row of the tile, of which the last may be incomplete.
  int64_t vectors_;
  Panels<kPanelColumns> rhs_;
  /// The block that the current strip is in.
  Words lhs_{};
  Lookaheads ahead_;
};

template <int Lanes, int PanelVectors>
constexpr Engine makeEngine(std::string_view name) {
  return {name, STEPC_GEMM_FEATURES, Lanes, Lanes * PanelVectors,
          Multiplier<Lanes, PanelVectors>::multiply};
}

}  // namespace
}  // namespace stepc::cpu::gemm

#pragma clang attribute pop

#endif  // STEPC_RUNTIME_CPU_GEMM_MULTIPLY_H_
