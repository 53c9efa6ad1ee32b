#include "runtime/cpu/matmul.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "runtime/artifact/tensors.h"

namespace stepc::cpu {
namespace {

using artifact::MatrixT;

/// From this many multiplications on, oneDNN's own division of a product is the faster. It leaves
/// much smaller ones on one thread.
constexpr double kLargeProduct = 1 << 24;

/// A core's speed and the cost of a call, roughly, for deciding how many threads to use.
constexpr double kMultiplicationsPerNanosecond = 40;
constexpr double kNanosecondsPerCall = 500;

constexpr int64_t kElementBytes = sizeof(float);

/// Tiles end on a cache line and on a whole vector.
constexpr int64_t kTileGranule = 16;

int64_t ceilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t rowStride(const MatrixT& matrix) { return matrix.strides.end()[-2]; }
int64_t columnStride(const MatrixT& matrix) { return matrix.strides.back(); }

/// The stride of a dimension of extent 1 means nothing, but BLAS wants a valid one.
Sgemm::Input sgemmInput(const std::byte* data, const MatrixT& matrix, int64_t rows,
                        int64_t columns) {
  const auto* elements = reinterpret_cast<const float*>(data);
  bool byRows =
      (columns == 1 || columnStride(matrix) == 1) && (rows == 1 || rowStride(matrix) >= columns);
  if (byRows) return {elements, false, std::max(rowStride(matrix), columns)};
  return {elements, true, std::max(columnStride(matrix), rows)};
}

}  // namespace

MatmulPlan::MatmulPlan(const artifact::MatmulT& matmul, ThreadPool& pool, OneDnn oneDnn)
    : matmul_(matmul),
      pool_(pool),
      oneDnn_(oneDnn),
      batches_(artifact::checkedBytes(1, matmul.batch).value_or(0)),
      tileRows_(matmul.m),
      tileColumns_(matmul.n) {
  if (batches_ > 0) divide();
}

void MatmulPlan::divide() {
  double multiplications = static_cast<double>(matmul_.m) * matmul_.n * matmul_.k;
  double each = multiplications / kMultiplicationsPerNanosecond;
  auto nanoseconds = static_cast<int64_t>(std::min(batches_ * (each + kNanosecondsPerCall), 1e15));
  int64_t threads = pool_.partsFor(pool_.size(), nanoseconds);

  // Whole batches are best, if there are enough of them to keep the threads evenly busy.
  bool batchesSuffice = batches_ % threads == 0 || batches_ >= 8 * threads;
  oneDnnDivides_ = !batchesSuffice && multiplications >= kLargeProduct;
  if (!batchesSuffice && !oneDnnDivides_) {
    int64_t cuts = threads / std::gcd(batches_, threads);
    int64_t& side = matmul_.m > 2 * matmul_.n ? tileRows_ : tileColumns_;
    int64_t whole = side;
    side = std::min(whole, ceilDivide(whole, cuts * kTileGranule) * kTileGranule);
    tilesPerBatch_ = ceilDivide(whole, side);
  }
  parts_ = pool_.partsFor(batches_ * tilesPerBatch_, nanoseconds);
}

absl::Status MatmulPlan::run(const Operands& operands) const {
  std::atomic<bool> failed = false;
  if (oneDnnDivides_) {
    for (int64_t batch = 0; batch < batches_; ++batch) {
      if (!multiplyOnAllThreads(tileOf(operands, batch))) failed = true;
    }
  } else {
    pool_.forRanges(batches_ * tilesPerBatch_, parts_, [&](int64_t begin, int64_t end) {
      for (int64_t tile = begin; tile < end; ++tile) {
        if (!multiplyOnOneThread(tileOf(operands, tile))) failed = true;
      }
    });
  }
  return failed ? absl::ResourceExhaustedError("oneDNN ran out of memory in a matrix product")
                : absl::OkStatus();
}

MatmulPlan::Tile MatmulPlan::tileOf(const Operands& operands, int64_t index) const {
  Tile whole{operands, matmul_.m, matmul_.n};
  int64_t batch = index / tilesPerBatch_;
  for (size_t i = matmul_.batch.size(); i-- > 0; batch /= matmul_.batch[i]) {
    int64_t step = batch % matmul_.batch[i] * kElementBytes;
    whole.operands.lhs += step * matmul_.lhs->strides[i];
    whole.operands.rhs += step * matmul_.rhs->strides[i];
    whole.operands.out += step * matmul_.out->strides[i];
  }
  int64_t cut = index % tilesPerBatch_;
  int64_t row = tileRows_ < matmul_.m ? cut * tileRows_ : 0;
  int64_t column = tileColumns_ < matmul_.n ? cut * tileColumns_ : 0;
  return part(whole, row, std::min(tileRows_, matmul_.m - row), column,
              std::min(tileColumns_, matmul_.n - column));
}

MatmulPlan::Tile MatmulPlan::part(const Tile& tile, int64_t row, int64_t rows, int64_t column,
                                  int64_t columns) const {
  auto [lhs, rhs, bias, out] = tile.operands;
  lhs += row * rowStride(*matmul_.lhs) * kElementBytes;
  rhs += column * columnStride(*matmul_.rhs) * kElementBytes;
  if (bias) bias += column * kElementBytes;
  out += (row * rowStride(*matmul_.out) + column) * kElementBytes;
  return {{lhs, rhs, bias, out}, rows, columns};
}

bool MatmulPlan::multiplyOnOneThread(const Tile& tile) const {
  if (tile.operands.bias) addBias(tile);
  return oneDnn_.run(sgemmFor(tile), nullptr);
}

bool MatmulPlan::multiplyOnAllThreads(const Tile& tile) const {
  if (tile.operands.bias) {
    pool_.forRanges(tile.rows, pool_.size(), [&](int64_t begin, int64_t end) {
      addBias(part(tile, begin, end - begin, 0, tile.columns));
    });
  }
  return oneDnn_.run(sgemmFor(tile), &pool_);
}

void MatmulPlan::addBias(const Tile& tile) const {
  const auto* bias = reinterpret_cast<const float*>(tile.operands.bias);
  for (int64_t row = 0; row < tile.rows; ++row) {
    float* out = reinterpret_cast<float*>(tile.operands.out) + row * rowStride(*matmul_.out);
    if (matmul_.accumulate) {
      for (int64_t column = 0; column < tile.columns; ++column) out[column] += bias[column];
    } else {
      std::memcpy(out, bias, tile.columns * sizeof(float));
    }
  }
}

Sgemm MatmulPlan::sgemmFor(const Tile& tile) const {
  return {.m = tile.rows,
          .n = tile.columns,
          .k = matmul_.k,
          .lhs = sgemmInput(tile.operands.lhs, *matmul_.lhs, matmul_.m, matmul_.k),
          .rhs = sgemmInput(tile.operands.rhs, *matmul_.rhs, matmul_.k, matmul_.n),
          .out = reinterpret_cast<float*>(tile.operands.out),
          .outLeadingDimension = std::max(rowStride(*matmul_.out), matmul_.n),
          .accumulate = matmul_.accumulate || tile.operands.bias};
}

}  // namespace stepc::cpu
