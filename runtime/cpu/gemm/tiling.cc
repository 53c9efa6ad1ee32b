#include "runtime/cpu/gemm/tiling.h"

#include <algorithm>

#include "runtime/cpu/gemm/tile.h"

namespace stepc::cpu::gemm {
namespace {

/// Rows are dealt in fours, not in strips, so that the usual sizes are cut where the kernels before
/// and after the product cut them.
constexpr int64_t kRowGranule = 4;

// These costs are in multiplications.
/// Fetching and packing an element, and fetching one that is then read where it is.
constexpr double kPackingCost = 16, kFetchingCost = 4;
/// An element of the result that the next kernel will want on another core.
constexpr double kStrayElementCost = 8;
/// A row of the result that two cores write to, whose prefetchers take each other's lines.
constexpr double kSharedRowCost = 2048;

/// Cores are never equally fast, so the others wait for about this much of the last tile.
constexpr double kStragglingTiles = 0.2;

int64_t ceilDivide(int64_t a, int64_t b) { return (a + b - 1) / b; }

int64_t granulesOf(const Cut& cut) { return ceilDivide(cut.extent, cut.granule); }

Cut coarsestCut(int64_t extent, int64_t granule, int64_t limit) {
  return {extent, granule, ceilDivide(ceilDivide(extent, granule), limit / granule)};
}

/// Many rows want a wide block, so that lhs is fetched few times. With fewer the time goes into
/// fetching rhs, and the next block must fit in the second-level cache beside this one and lhs.
int64_t maxColumnsFor(int64_t rows, int64_t blockDepth, const Conditions& conditions) {
  // One row needs no block.
  if (rows == 1) return kMaxColumns;
  int64_t elements = kMaxBlockElements;
  if (rows <= (conditions.packsLhs ? kFewRows : 2 * kFewRows)) {
    elements = std::min<int64_t>(elements, conditions.cacheBytes / 4 / sizeof(float));
  }
  return std::clamp<int64_t>(elements / blockDepth, conditions.panelColumns, kMaxColumns);
}

/// The busiest thread's time, for each step along k.
double costOf(const Tiling& tiling, const Sizes& sizes, const Conditions& conditions) {
  auto rows = static_cast<double>(tiling.rows.largestPart());
  auto columns = static_cast<double>(tiling.columns.largestPart());
  double tile = rows * columns + kPackingCost * columns +
                (conditions.packsLhs ? kPackingCost : kFetchingCost) * rows;
  if (tiling.columns.parts > 1 && sizes.batches * tiling.rows.parts % conditions.threads != 0) {
    tile += rows * (kSharedRowCost + kStrayElementCost * columns) / sizes.k;
  }
  int64_t turns = ceilDivide(sizes.batches * tiling.tiles(), conditions.threads);
  return tile * (turns + (conditions.parts > conditions.threads ? kStragglingTiles : 0));
}

}  // namespace

int64_t Cut::begin(int64_t part) const {
  return std::min(extent, granulesOf(*this) * part / parts * granule);
}

int64_t Cut::largestPart() const {
  return std::min(extent, ceilDivide(granulesOf(*this), parts) * granule);
}

Tiling chooseTiling(const Sizes& sizes, const Conditions& conditions) {
  int64_t blocks = ceilDivide(sizes.k, kMaxBlockDepth);
  int64_t blockDepth = ceilDivide(sizes.k, blocks * kMaxLanes) * kMaxLanes;
  int64_t maxColumns = maxColumnsFor(sizes.m, blockDepth, conditions);
  const Cut rows = coarsestCut(sizes.m, kRowGranule, kMaxRows);
  const Cut columns = coarsestCut(sizes.n, conditions.panelColumns, maxColumns);
  Tiling best{rows, columns, blockDepth};
  double leastCost = costOf(best, sizes, conditions);
  for (int moreRows = 0; moreRows < conditions.parts; ++moreRows) {
    for (int moreColumns = 0; (moreRows + 1) * (moreColumns + 1) <= conditions.parts;
         ++moreColumns) {
      Tiling finer{rows, columns, blockDepth};
      finer.rows.parts += moreRows;
      finer.columns.parts += moreColumns;
      if (finer.rows.parts > granulesOf(rows) || finer.columns.parts > granulesOf(columns)) break;
      if (double cost = costOf(finer, sizes, conditions); cost < leastCost) {
        best = finer;
        leastCost = cost;
      }
    }
  }
  return best;
}

}  // namespace stepc::cpu::gemm
