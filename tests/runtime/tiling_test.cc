#include "runtime/cpu/gemm/tiling.h"

#include <cstdint>
#include <random>

#include "gtest/gtest.h"
#include "runtime/cpu/gemm/tile.h"

namespace stepc::cpu::gemm {
namespace {

constexpr Conditions kTwoCores{
    .panelColumns = 16, .packsLhs = false, .cacheBytes = 512 << 10, .threads = 2, .parts = 2};

void expectCovers(const Cut& cut, int64_t extent) {
  EXPECT_EQ(cut.begin(0), 0);
  EXPECT_EQ(cut.begin(cut.parts), extent);
  for (int64_t part = 0; part < cut.parts; ++part) {
    EXPECT_GT(cut.begin(part + 1), cut.begin(part));
    EXPECT_LE(cut.begin(part + 1) - cut.begin(part), cut.largestPart());
  }
}

TEST(Tiling, CoversTheResultAndFitsTheScratchOnAnyMachine) {
  std::mt19937 random(1);
  auto upTo = [&](int bits) -> int64_t { return 1 + random() % (2 << random() % bits); };
  for (int round = 0; round < 2000; ++round) {
    Sizes sizes{upTo(3), 1 + upTo(13), upTo(13), upTo(13)};
    int threads = static_cast<int>(upTo(6)), panel = 8 << random() % 4;
    Tiling tiling = chooseTiling(sizes, {.panelColumns = panel,
                                         .packsLhs = round % 2 == 0,
                                         .cacheBytes = upTo(24),
                                         .threads = threads,
                                         .parts = threads * (1 + round % 4)});
    expectCovers(tiling.rows, sizes.m);
    expectCovers(tiling.columns, sizes.n);
    int64_t columns = (tiling.columns.largestPart() + panel - 1) / panel * panel;
    EXPECT_LE(tiling.rows.largestPart(), kMaxRows);
    EXPECT_LE(columns, kMaxColumns);
    EXPECT_LE(columns * tiling.blockDepth, kMaxBlockElements);
    EXPECT_EQ(tiling.blockDepth, chooseTiling(sizes, kTwoCores).blockDepth);
  }
}

TEST(Tiling, CutsASmallProductWhereKernelsDo) {
  Tiling tiling = chooseTiling({1, 128, 256, 64}, kTwoCores);
  EXPECT_EQ(tiling.columns.parts, 1);
  EXPECT_EQ(tiling.rows.begin(1), 64);
}

TEST(Tiling, StreamsWeightsInAQuarterOfTheCache) {
  for (int64_t cacheBytes : {256 << 10, 512 << 10, 1 << 20}) {
    Conditions conditions = kTwoCores;
    conditions.cacheBytes = cacheBytes;
    Tiling tiling = chooseTiling({1, 64, 8192, 256}, conditions);
    EXPECT_EQ(tiling.rows.parts, 1);
    EXPECT_EQ(tiling.columns.largestPart() * tiling.blockDepth * 4, cacheBytes / 4);
  }
}

}  // namespace
}  // namespace stepc::cpu::gemm
