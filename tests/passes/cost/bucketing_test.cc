#include "passes/parallel/bucketing.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace stepc {
namespace {

using Gradients = std::vector<PendingGradient>;
using Link = llvm::function_ref<double(int64_t)>;

double endOf(const BucketSizes& sizes, const Gradients& gradients, Link link) {
  double end = 0;
  size_t next = 0;
  for (size_t size : sizes) {
    int64_t bytes = 0;
    for (size_t i = 0; i < size; ++i) bytes += gradients.at(next++).bytes;
    end = std::max(end, gradients.at(next - 1).readySeconds) + link(bytes);
  }
  return end;
}

double earliestOfAllCuts(const Gradients& gradients, Link link) {
  double earliest = std::numeric_limits<double>::infinity();
  for (unsigned cuts = 0; cuts < 1U << (gradients.size() - 1); ++cuts) {
    BucketSizes sizes = {1};
    for (size_t i = 0; i + 1 < gradients.size(); ++i) {
      if ((cuts >> i & 1) != 0) sizes.push_back(0);
      ++sizes.back();
    }
    earliest = std::min(earliest, endOf(sizes, gradients, link));
  }
  return earliest;
}

double twoPlusBytes(int64_t bytes) { return 2 + static_cast<double>(bytes); }

// Merging whenever the next gradient is ready within the latency makes one bucket, and ends at 12.
TEST(Bucketing, BeatsTheGreedyRule) {
  Gradients gradients = {{1, 2}, {2, 3}, {2, 5}};
  EXPECT_EQ(endOf(cutForEarliestEnd(gradients, twoPlusBytes), gradients, twoPlusBytes), 11);
}

TEST(Bucketing, EndsAsEarlyAsAnyCut) {
  std::mt19937 engine(1);
  std::uniform_real_distribution<double> unit;
  for (int i = 0; i < 3000; ++i) {
    Gradients gradients(1 + engine() % 9);
    double ready = 0;
    for (PendingGradient& gradient : gradients) {
      if (engine() % 4 != 0) ready += 10 * unit(engine);
      gradient = {static_cast<int64_t>(engine() % 20), ready};
    }
    // The rate changes at 16 bytes, up or down, as in a measured table.
    auto link = [latency = 5 * unit(engine), small = unit(engine),
                 large = unit(engine)](int64_t bytes) {
      auto size = static_cast<double>(bytes);
      return latency + small * std::min(size, 16.0) + large * std::max(size - 16, 0.0);
    };
    BucketSizes sizes = cutForEarliestEnd(gradients, link);
    ASSERT_EQ(std::reduce(sizes.begin(), sizes.end()), gradients.size()) << "case " << i;
    ASSERT_NEAR(endOf(sizes, gradients, link), earliestOfAllCuts(gradients, link), 1e-9)
        << "case " << i;
  }
}

TEST(Bucketing, MakesFewBucketsWhereThereIsSlack) {
  Gradients gradients = {{1, 0}, {1, 10}, {1, 20}, {1, 1000}};
  EXPECT_EQ(cutForEarliestEnd(gradients, twoPlusBytes), (BucketSizes{3, 1}));
}

TEST(Bucketing, SearchesVeryManyGradientsInRuns) {
  Gradients gradients;
  for (int i = 1; i <= 20001; ++i) gradients.push_back({1000, 999.0 * i});
  int64_t estimates = 0;
  BucketSizes sizes = cutForEarliestEnd(gradients, [&](int64_t bytes) {
    ++estimates;
    return twoPlusBytes(bytes);
  });
  EXPECT_LT(estimates, 1'000'000);
  ASSERT_EQ(std::reduce(sizes.begin(), sizes.end()), gradients.size());
  // No cut can end before the link has carried every byte.
  EXPECT_LT(endOf(sizes, gradients, twoPlusBytes), 1.01 * twoPlusBytes(20'001'000));
}

TEST(Bucketing, MakesNoBucketOfNothing) {
  EXPECT_TRUE(cutForEarliestEnd({}, twoPlusBytes).empty());
  EXPECT_TRUE(cutByLimits({}, 1, 1).empty());
}

TEST(Bucketing, StartsAfreshAfterAGradientOverTheLimit) {
  Gradients gradients = {{4, 0}, {9, 0}, {4, 0}, {4, 0}, {1, 0}};
  EXPECT_EQ(cutByLimits(gradients, /*maxBytes=*/8, /*maxCount=*/0), (BucketSizes{1, 1, 2, 1}));
}

}  // namespace
}  // namespace stepc
