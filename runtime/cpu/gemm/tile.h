// One thread's share of a matrix product, and the engines that multiply it.

#ifndef STEPC_RUNTIME_CPU_GEMM_TILE_H_
#define STEPC_RUNTIME_CPU_GEMM_TILE_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "runtime/artifact/artifact_generated.h"
#include "runtime/cpu/product.h"

namespace stepc::cpu::gemm {

constexpr int kCacheLineBytes = 64;

/// The rows of the result that are summed in registers at a time.
constexpr int kStripRows = 6;
/// Whole vectors of every engine, and one cache line of f32.
constexpr int kMaxLanes = 16;
/// A whole number both of strips and of vectors.
constexpr int kPackedRows = 48;

/// With no more rows, a row-major lhs stays in the second-level cache from one tile to the next.
constexpr int64_t kFewRows = 128;

/// Limits on a tile, and on the stretch of k that it takes at a time. A strip of lhs then stays in
/// the first-level cache, while the block of rhs streams from the next two.
constexpr int64_t kMaxRows = 1056;
constexpr int64_t kMaxColumns = 512;
constexpr int64_t kMaxBlockDepth = 384;
constexpr int64_t kMaxBlockElements = 384 * 384;

/// A thread's working memory. The extra cache line in each stride spreads rows over the cache's
/// sets.
struct alignas(kCacheLineBytes) Scratch {
  static constexpr int64_t kLhsStride = kMaxBlockDepth + kMaxLanes;

  float lhs[kPackedRows * kLhsStride];
  float rhs[kMaxBlockElements + kMaxColumns];
  /// Finished sums, on their way to the epilogue.
  float strip[kStripRows * kMaxColumns];
  /// Sums between one block of k and the next.
  float sums[kMaxRows * kMaxColumns];
};

struct Block {
  int64_t row, rows, column, columns;
};

/// Of a product, where k runs along the rows on the left and down the columns on the right.
enum class Side { kLeft, kRight };

struct Input {
  const std::byte* data;
  artifact::ElementType type;
  int elementBytes;
  bool rowMajor;
  int64_t leadingDimension;

  int64_t offsetOf(int64_t row, int64_t column) const {
    return rowMajor ? row * leadingDimension + column : column * leadingDimension + row;
  }
  Input transposed() const { return {data, type, elementBytes, !rowMajor, leadingDimension}; }
};

/// Always row-major. The fields are those of artifact.fbs's Matmul, with null for what is absent.
struct Output {
  std::byte* data;
  artifact::ElementType type;
  int elementBytes;
  int64_t leadingDimension;
  float scale;
  const std::byte* bias;
  bool accumulate;
  artifact::Activation activation;
  std::byte* preActivation;
  /// Whether the sums can grow in `data` and need no epilogue: they are unscaled f32 in whole
  /// vectors, with no activation, and start from at most one of the bias and `data`.
  bool holdsSums;

  Input matrix() const { return {data, type, elementBytes, true, leadingDimension}; }
};

/// Of the whole result, not of a tile, so that tiling does not change the order of a sum.
enum class Form { kMatrix, kRow, kColumn };

struct Tile {
  Form form;
  int64_t rows, columns, depth;
  /// A multiple of kMaxLanes. With the columns in whole panels, at most kMaxBlockElements.
  int64_t blockDepth;
  /// Whether the product is too large to be in the caches already, and so gains by prefetching.
  bool isLarge;
  Input lhs, rhs;
  Output out;
  /// This tile's share.
  NeededNext neededNext;
};

/// multiply.h, compiled for one instruction set.
struct Engine {
  std::string_view name;
  /// What the processor must have, with commas between.
  std::string_view features;
  int lanes;
  /// The columns of the result that are summed in registers at a time.
  int panelColumns;
  /// `next` is the tile that the thread is likely to take after this one, or null.
  void (*multiply)(const Tile& tile, const Tile* next, Scratch& scratch);
};

extern const Engine kSse2, kAvx2, kAvx512, kAvx512Bf16;

}  // namespace stepc::cpu::gemm

#endif  // STEPC_RUNTIME_CPU_GEMM_TILE_H_
