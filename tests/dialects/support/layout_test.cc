// Layouts against the plain list of their positions, on seeded random cases.

#include "dialects/support/layout.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <utility>
#include <vector>

#include "gtest/gtest.h"

namespace stepc {
namespace {

constexpr int kCases = 20000;

using Positions = std::vector<int64_t>;

Positions positionsOf(const Layout& layout) {
  Positions positions = {layout.offset()};
  for (int64_t axis = 0; axis < layout.rank(); ++axis) {
    Positions longer;
    for (int64_t position : positions) {
      for (int64_t i = 0; i < layout.shape()[axis]; ++i) {
        longer.push_back(position + i * layout.strides()[axis]);
      }
    }
    positions = std::move(longer);
  }
  return positions;
}

Positions compose(const Layout& outer, const Layout& inner) {
  Positions targets = positionsOf(inner);
  Positions positions = positionsOf(outer);
  for (int64_t& position : positions) position = targets.at(position);
  return positions;
}

class LayoutTest : public testing::Test {
 protected:
  int64_t between(int64_t low, int64_t high) {
    return std::uniform_int_distribution<int64_t>(low, high)(engine_);
  }

  /// Any strides at all, and now and then no points.
  Layout arbitrary() {
    Shape shape;
    Shape strides;
    for (int64_t rank = between(0, 3); rank > 0; --rank) {
      shape.push_back(between(0, 30) == 0 ? 0 : between(1, 4));
      strides.push_back(between(0, 12));
    }
    return {shape, strides, between(0, 8)};
  }

  /// A reshape of `size` elements, transposed.
  Layout rearrangement(int64_t size) {
    Shape shape;
    for (int tries = 0; tries < 4; ++tries) {
      int64_t extent = between(1, 6);
      if (size % extent != 0) continue;
      shape.push_back(extent);
      size /= extent;
    }
    shape.push_back(size);
    Shape order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), engine_);
    return Layout::dense(shape).permuted(order);
  }

 private:
  std::mt19937_64 engine_{1};
};

TEST_F(LayoutTest, KnowsItsEndAndWhetherItIsDense) {
  for (int i = 0; i < kCases; ++i) {
    Layout layout = arbitrary();
    Positions positions = positionsOf(layout);
    Positions consecutive(positions.size());
    std::iota(consecutive.begin(), consecutive.end(), layout.offset());
    ASSERT_EQ(layout.isDense(), positions == consecutive) << "case " << i;
    int64_t end = positions.empty() ? layout.offset() : std::ranges::max(positions) + 1;
    ASSERT_EQ(layout.end(), end) << "case " << i;
    ASSERT_TRUE(isLayoutWithin(layout.shape(), layout.strides(), layout.offset(), end));
    ASSERT_FALSE(isLayoutWithin(layout.shape(), layout.strides(), layout.offset(), end - 1) &&
                 end > 0);
  }
}

TEST_F(LayoutTest, IsNeverWronglyInjective) {
  for (int i = 0; i < kCases; ++i) {
    Layout layout = arbitrary();
    Positions positions = positionsOf(layout);
    bool areDistinct = std::set(positions.begin(), positions.end()).size() == positions.size();
    ASSERT_TRUE(areDistinct || !layout.isInjective()) << "case " << i;
    ASSERT_TRUE(rearrangement(24).isInjective()) << "case " << i;
  }
}

TEST_F(LayoutTest, NeverMissesAnOverlap) {
  for (int i = 0; i < kCases; ++i) {
    Layout first = arbitrary();
    Layout second = arbitrary();
    Positions ours = positionsOf(first);
    bool overlap = std::ranges::find_first_of(ours, positionsOf(second)) != ours.end();
    ASSERT_TRUE(!overlap || first.mayOverlap(second)) << "case " << i;
    ASSERT_EQ(first.mayOverlap(second), second.mayOverlap(first)) << "case " << i;
  }
}

TEST_F(LayoutTest, TellsTheSlicesOfOneTensorApart) {
  Layout whole = Layout::dense({3, 4, 6});
  for (int64_t axis = 0; axis < whole.rank(); ++axis) {
    EXPECT_FALSE(whole.sliced(axis, 0, 2).mayOverlap(whole.sliced(axis, 2, 1)));
    EXPECT_TRUE(whole.sliced(axis, 0, 2).mayOverlap(whole.sliced(axis, 1, 2)));
  }
  EXPECT_FALSE(whole.sliced(2, 0, 3, 2).mayOverlap(whole.sliced(2, 1, 3, 2)));
}

TEST_F(LayoutTest, SplittingAndCoalescingKeepThePositions) {
  for (int i = 0; i < kCases; ++i) {
    Layout layout = arbitrary();
    ASSERT_EQ(positionsOf(layout.coalesced()), positionsOf(layout)) << "case " << i;
    if (layout.rank() == 0 || layout.size() == 0) continue;
    int64_t axis = between(0, layout.rank() - 1);
    Layout split = layout.split({axis, std::gcd(layout.shape()[axis], between(1, 4))});
    ASSERT_EQ(positionsOf(split), positionsOf(layout)) << "case " << i;
    ASSERT_EQ(split.coalesced(), layout.coalesced()) << "case " << i;
  }
}

TEST_F(LayoutTest, ComposesRightlyOrNotAtAll) {
  int composed = 0;
  for (int i = 0; i < kCases; ++i) {
    Layout outer = arbitrary();
    Layout inner = i % 2 == 0 ? arbitrary() : rearrangement(72);
    if (outer.end() > inner.size()) continue;
    std::optional<Layout> both = outer.through(inner);
    ASSERT_TRUE(both || !inner.isDense()) << "case " << i;
    if (!both) continue;
    ++composed;
    ASSERT_EQ(both->shape(), outer.shape()) << "case " << i;
    ASSERT_EQ(positionsOf(*both), compose(outer, inner)) << "case " << i;
  }
  EXPECT_GT(composed, kCases / 4);
}

TEST_F(LayoutTest, SplitsUntilItComposes) {
  int helped = 0;
  for (int i = 0; i < kCases; ++i) {
    Layout outer = rearrangement(48);
    Layout inner = rearrangement(48);
    Layout split = outer;
    while (std::optional<AxisSplit> needed = split.splitNeededThrough(inner)) {
      split = split.split(*needed);
    }
    std::optional<Layout> both = split.through(inner);
    ASSERT_TRUE(both || !outer.through(inner)) << "case " << i;
    if (!both) continue;
    helped += outer.through(inner) ? 0 : 1;
    ASSERT_EQ(positionsOf(*both), compose(outer, inner)) << "case " << i;
  }
  EXPECT_GT(helped, kCases / 10);
}

TEST_F(LayoutTest, BoundsAreSafeOnAnyNumbers) {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  EXPECT_FALSE(isLayoutWithin({3, 3}, {kHuge, 1}, 2, 9));
  EXPECT_FALSE(isLayoutWithin({2}, {-1}, 1, 9));
  EXPECT_FALSE(isLayoutWithin({2}, {1}, -1, 9));
  EXPECT_FALSE(isLayoutWithin({2}, {1, 1}, 0, 9));
}

}  // namespace
}  // namespace stepc
