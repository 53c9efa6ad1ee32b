#include "passes/execution/levels.h"

#include <algorithm>
#include <bit>
#include <numeric>

namespace stepc {

Levels::Levels(size_t size) : leaves_(std::bit_ceil(size)), nodes_(2 * leaves_) {}

void Levels::add(size_t begin, size_t end, int64_t amount) {
  if (begin < end) add(1, {0, leaves_}, {begin, end}, amount);
}

int64_t Levels::highest(size_t begin, size_t end) const {
  return highest(1, {0, leaves_}, {begin, end});
}

void Levels::add(size_t node, Range covered, Range range, int64_t amount) {
  Node& here = nodes_[node];
  if (range.begin <= covered.begin && covered.end <= range.end) {
    here.added += amount;
    here.highest += amount;
    return;
  }
  size_t middle = std::midpoint(covered.begin, covered.end);
  if (range.begin < middle) add(2 * node, {covered.begin, middle}, range, amount);
  if (middle < range.end) add(2 * node + 1, {middle, covered.end}, range, amount);
  here.highest = here.added + std::max(nodes_[2 * node].highest, nodes_[2 * node + 1].highest);
}

int64_t Levels::highest(size_t node, Range covered, Range range) const {
  if (range.begin <= covered.begin && covered.end <= range.end) return nodes_[node].highest;
  size_t middle = std::midpoint(covered.begin, covered.end);
  auto left = [&] { return highest(2 * node, {covered.begin, middle}, range); };
  auto right = [&] { return highest(2 * node + 1, {middle, covered.end}, range); };
  if (range.end <= middle) return nodes_[node].added + left();
  return nodes_[node].added + (middle <= range.begin ? right() : std::max(left(), right()));
}

}  // namespace stepc
