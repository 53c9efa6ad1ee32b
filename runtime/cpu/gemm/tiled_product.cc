#include "runtime/cpu/gemm/tiled_product.h"

#include <algorithm>
#include <cstring>

#include "runtime/artifact/matmul.h"
#include "runtime/artifact/tensors.h"
#include "runtime/cpu/gemm/tiling.h"
#include "runtime/cpu/machine.h"

namespace stepc::cpu::gemm {
namespace {

using artifact::elementBytes;
using artifact::ElementType;

/// A core's speed and the cost of starting a tile, roughly, for deciding how many threads to use.
constexpr double kMultiplicationsPerNanosecond = 40;
constexpr double kNanosecondsPerTile = 100;

/// Cutting finer than the caches ask evens the threads out, but packs more.
constexpr int64_t kMaxTilesPerThread = 4;

/// Of each range that is needed next. More might leave the last cache before it is used.
constexpr int64_t kMaxBytesAhead = 4 << 20;

/// The matrices of a product with fewer elements are likely to be in the caches already.
constexpr double kCachedElements = 1 << 17;

double elementsOf(const Sizes& sizes) {
  auto m = static_cast<double>(sizes.m), n = static_cast<double>(sizes.n);
  return sizes.batches * ((m + n) * sizes.k + m * n);
}

int64_t nanosecondsFor(const Sizes& sizes) {
  double each = static_cast<double>(sizes.m) * sizes.n * sizes.k / kMultiplicationsPerNanosecond;
  return static_cast<int64_t>(std::min(sizes.batches * (each + kNanosecondsPerTile), 1e15));
}

Input inputOf(const artifact::MatrixT& matrix, ElementType type, int64_t rows, int64_t columns) {
  auto [rowMajor, leadingDimension] = *artifact::storageOf(matrix, rows, columns);
  return {nullptr, type, static_cast<int>(elementBytes(type)), rowMajor, leadingDimension};
}

Output outputOf(const artifact::MatmulT& matmul, const Engine& engine) {
  Output out{};
  out.type = artifact::outType(matmul);
  out.elementBytes = static_cast<int>(elementBytes(out.type));
  out.leadingDimension = artifact::storageOf(*matmul.out, matmul.m, matmul.n)->leadingDimension;
  out.accumulate = matmul.accumulate;
  out.activation = matmul.activation;
  out.holdsSums = out.type == ElementType::F32 && !matmul.lhs_scale &&
                  matmul.n % engine.lanes == 0 && out.activation == artifact::Activation::None &&
                  !(matmul.bias && matmul.accumulate);
  return out;
}

float scaleAt(const std::byte* address) {
  float scale = 1;
  if (address) std::memcpy(&scale, address, sizeof scale);
  return scale;
}

/// Null stays null.
template <typename Byte>
Byte* advance(Byte* data, int64_t elements, int elementBytes) {
  return data ? data + elements * elementBytes : nullptr;
}

class TiledProduct final : public Product {
 public:
  TiledProduct(const artifact::MatmulT& matmul, const Engine& engine, ThreadPool& pool);

  size_t scratchBytes() const override { return pool_.size() * sizeof(Scratch); }
  absl::Status run(const Operands& operands, std::byte* scratch) override;

 private:
  void multiplyTiles(const Operands& operands, int64_t begin, int64_t end, Scratch& scratch) const;
  Tile tileOf(const Operands& operands, int64_t index) const;

  const artifact::MatmulT& matmul_;
  const Engine& engine_;
  ThreadPool& pool_;
  /// What all the tiles have in common.
  Tile pattern_{};
  Tiling tiling_;
  int64_t tiles_;
  int parts_;
};

TiledProduct::TiledProduct(const artifact::MatmulT& matmul, const Engine& engine, ThreadPool& pool)
    : matmul_(matmul), engine_(engine), pool_(pool) {
  Sizes sizes{*artifact::checkedBytes(1, matmul.batch), matmul.m, matmul.n, matmul.k};
  pattern_.form = matmul.m == 1 ? Form::kRow : matmul.n == 1 ? Form::kColumn : Form::kMatrix;
  pattern_.depth = matmul.k;
  pattern_.isLarge = elementsOf(sizes) > kCachedElements;
  pattern_.lhs = inputOf(*matmul.lhs, matmul.type, matmul.m, matmul.k);
  pattern_.rhs = inputOf(*matmul.rhs, artifact::rhsType(matmul), matmul.k, matmul.n);
  pattern_.out = outputOf(matmul, engine);

  int64_t nanoseconds = nanosecondsFor(sizes);
  tiling_ =
      chooseTiling(sizes, {.panelColumns = engine.panelColumns,
                           .packsLhs = matmul.type != ElementType::F32 || !pattern_.lhs.rowMajor,
                           .cacheBytes = secondLevelCacheBytes(),
                           .threads = pool.partsFor(pool.size(), nanoseconds),
                           .parts = pool.partsFor(kMaxTilesPerThread * pool.size(), nanoseconds)});
  pattern_.blockDepth = tiling_.blockDepth;
  tiles_ = sizes.batches * tiling_.tiles();
  parts_ = pool.partsFor(tiles_, nanoseconds);
}

absl::Status TiledProduct::run(const Operands& operands, std::byte* scratch) {
  if (tiles_ == 0) return absl::OkStatus();
  pool_.runWithThread(parts_, [&](int part, int thread) {
    multiplyTiles(operands, tiles_ * part / parts_, tiles_ * (part + 1) / parts_,
                  reinterpret_cast<Scratch*>(scratch)[thread]);
  });
  return absl::OkStatus();
}

void TiledProduct::multiplyTiles(const Operands& operands, int64_t begin, int64_t end,
                                 Scratch& scratch) const {
  // The pool deals each thread several parts in a row, if there are enough.
  int64_t likelyEnd = parts_ > pool_.size() ? tiles_ : end;
  Tile next = tileOf(operands, begin);
  for (int64_t index = begin; index < end; ++index) {
    Tile tile = next;
    bool goesOn = index + 1 < likelyEnd;
    if (goesOn) next = tileOf(operands, index + 1);
    engine_.multiply(tile, goesOn ? &next : nullptr, scratch);
  }
}

Tile TiledProduct::tileOf(const Operands& operands, int64_t index) const {
  const auto& [rows, columns, blockDepth] = tiling_;
  int64_t columnPart = index % columns.parts, rowPart = index / columns.parts % rows.parts;
  int64_t row = rows.begin(rowPart), column = columns.begin(columnPart);
  Tile tile = pattern_;
  tile.rows = rows.begin(rowPart + 1) - row;
  tile.columns = columns.begin(columnPart + 1) - column;

  int64_t lhs = tile.lhs.offsetOf(row, 0), rhs = tile.rhs.offsetOf(0, column);
  int64_t out = row * tile.out.leadingDimension + column;
  int64_t batch = index / tiling_.tiles();
  for (size_t i = matmul_.batch.size(); i-- > 0; batch /= matmul_.batch[i]) {
    int64_t position = batch % matmul_.batch[i];
    lhs += position * matmul_.lhs->strides[i];
    rhs += position * matmul_.rhs->strides[i];
    out += position * matmul_.out->strides[i];
  }
  tile.lhs.data = advance(operands.lhs, lhs, tile.lhs.elementBytes);
  tile.rhs.data = advance(operands.rhs, rhs, tile.rhs.elementBytes);
  tile.out.data = advance(operands.out, out, tile.out.elementBytes);
  tile.out.preActivation = advance(operands.preActivation, out, tile.out.elementBytes);
  tile.out.bias = advance(operands.bias, column, tile.out.elementBytes);
  tile.out.scale = scaleAt(operands.lhsScale) * scaleAt(operands.rhsScale);
  for (size_t i = 0; i < tile.neededNext.size(); ++i) {
    // Kernels divide it among the threads in the same order.
    std::span<const std::byte> bytes = operands.neededNext[i];
    if (bytes.empty()) continue;
    size_t share = bytes.size() / tiles_;
    tile.neededNext[i] =
        bytes.subspan(index * share, std::min<size_t>(share, kMaxBytesAhead / tiles_));
  }
  return tile;
}

}  // namespace

std::unique_ptr<Product> prepare(const artifact::MatmulT& matmul, const Engine& engine,
                                 ThreadPool& pool) {
  return std::make_unique<TiledProduct>(matmul, engine, pool);
}

}  // namespace stepc::cpu::gemm
