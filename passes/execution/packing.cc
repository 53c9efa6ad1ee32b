// Fills the arena from the bottom. The lowest stretch of time takes the earliest demand that fits
// within it, and is given up if there is none.

#include "passes/execution/packing.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <limits>
#include <map>
#include <numeric>
#include <optional>
#include <set>
#include <utility>

#include "llvm/ADT/STLExtras.h"

namespace stepc {
namespace {

constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

/// The times [begin, end).
struct Period {
  int64_t begin;
  int64_t end;
};

/// The demands that have no place yet.
class Backlog {
 public:
  explicit Backlog(llvm::ArrayRef<Demand> demands)
      : demands_(demands),
        order_(demands.size()),
        leaves_(std::bit_ceil(demands.size())),
        earliestLast_(2 * leaves_, kNever) {
    std::iota(order_.begin(), order_.end(), 0);
    llvm::stable_sort(order_, [&](size_t a, size_t b) {
      return std::pair(demands[a].first, demands[b].last) <
             std::pair(demands[b].first, demands[a].last);
    });
    for (auto [leaf, demand] : llvm::enumerate(order_)) set(leaves_ + leaf, demands[demand].last);
  }

  bool empty() const { return earliestLast_[1] == kNever; }

  /// Of those within the period, the one that starts first, and then the longest.
  std::optional<size_t> takeWithin(Period period) {
    auto from = llvm::partition_point(
        order_, [&](size_t demand) { return demands_[demand].first < period.begin; });
    if (from == order_.end()) return std::nullopt;
    size_t node = leaves_ + (from - order_.begin());
    while (earliestLast_[node] >= period.end) {
      // On to the next subtree to the right.
      node >>= std::countr_one(node);
      if (node++ == 0) return std::nullopt;
    }
    while (node < leaves_) node = 2 * node + (earliestLast_[2 * node] < period.end ? 0 : 1);
    set(node, kNever);
    return order_[node - leaves_];
  }

 private:
  void set(size_t node, int64_t last) {
    earliestLast_[node] = last;
    for (node /= 2; node > 0; node /= 2) {
      earliestLast_[node] = std::min(earliestLast_[2 * node], earliestLast_[2 * node + 1]);
    }
  }

  llvm::ArrayRef<Demand> demands_;
  std::vector<size_t> order_;
  /// A binary tree over `order_`, with its root at 1 and its leaves from `leaves_` on.
  size_t leaves_;
  std::vector<int64_t> earliestLast_;
};

/// How high the arena is filled at each time.
class Skyline {
 public:
  /// Walls stand at both ends of time.
  Skyline() : heights_{{-kNever, kNever}, {kNever, kNever}} { setFrom(-kNever + 1, 0); }

  std::pair<Period, int64_t> lowest() const {
    auto [height, begin] = *byHeight_.begin();
    return {{begin, heights_.upper_bound(begin)->first}, height};
  }

  int64_t lowerNeighbourOf(Period level) const {
    return std::min(heightAt(level.begin - 1), heightAt(level.end));
  }

  /// The period must lie on one level.
  void raise(Period period, int64_t height) {
    int64_t after = heightAt(period.end);
    setFrom(period.begin, height);
    setFrom(period.end, after);
  }

 private:
  int64_t heightAt(int64_t time) const { return std::prev(heights_.upper_bound(time))->second; }

  void setFrom(int64_t time, int64_t height) {
    if (auto old = heights_.extract(time)) byHeight_.erase({old.mapped(), time});
    if (heightAt(time) == height) return;
    heights_[time] = height;
    byHeight_.emplace(height, time);
  }

  /// By the time from which each holds. Neighbours differ.
  std::map<int64_t, int64_t> heights_;
  std::set<std::pair<int64_t, int64_t>> byHeight_;
};

Packing packForwards(llvm::ArrayRef<Demand> demands) {
  Packing packing{std::vector<int64_t>(demands.size())};
  Skyline skyline;
  for (Backlog backlog(demands); !backlog.empty();) {
    auto [level, height] = skyline.lowest();
    std::optional<size_t> next = backlog.takeWithin(level);
    if (!next) {
      skyline.raise(level, skyline.lowerNeighbourOf(level));
      continue;
    }
    const Demand& demand = demands[*next];
    packing.offsets[*next] = height;
    packing.bytes = std::max(packing.bytes, height + demand.bytes);
    skyline.raise({demand.first, demand.last + 1}, height + demand.bytes);
  }
  return packing;
}

}  // namespace

Packing pack(llvm::ArrayRef<Demand> demands) {
  std::vector<Demand> mirrored;
  for (const Demand& demand : demands) {
    mirrored.push_back({-demand.last, -demand.first, demand.bytes});
  }
  Packing forwards = packForwards(demands);
  Packing backwards = packForwards(mirrored);
  return backwards.bytes < forwards.bytes ? std::move(backwards) : std::move(forwards);
}

}  // namespace stepc
