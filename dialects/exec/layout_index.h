// Finds the layouts that overlap a given one, without looking at all the slots of a bucket.

#ifndef STEPC_DIALECTS_EXEC_LAYOUT_INDEX_H_
#define STEPC_DIALECTS_EXEC_LAYOUT_INDEX_H_

#include <bit>
#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include "dialects/support/layout.h"

namespace stepc::exec {

/// Layouts within one buffer, each with a value.
template <typename Value>
class LayoutIndex {
 public:
  void insert(const Layout& layout, Value value) {
    int width = std::bit_width(static_cast<uint64_t>(layout.end() - layout.offset()));
    widths_ |= uint64_t{1} << width;
    entries_.emplace(Key(width, layout.offset()), Entry{layout, std::move(value)});
  }

  /// Calls `visit(value)`, in no particular order.
  template <typename Visitor>
  void forEachOverlapping(const Layout& layout, const Visitor& visit) const {
    forEachWidth([&](int width) {
      auto at = entries_.upper_bound({width, layout.offset() - (int64_t{1} << width)});
      for (Key end(width, layout.end()); at != entries_.end() && at->first < end; ++at) {
        if (layout.mayOverlap(at->second.layout)) visit(at->second.value);
      }
    });
  }

  /// Erases those whose positions all lie in [begin, end).
  void eraseWithin(int64_t begin, int64_t end) {
    forEachWidth([&](int width) {
      auto at = entries_.lower_bound({width, begin});
      while (at != entries_.end() && at->first < Key(width, end)) {
        at = at->second.layout.end() <= end ? entries_.erase(at) : std::next(at);
      }
    });
  }

 private:
  /// The bit width of a layout's span, which bounds how far it reaches, and its offset.
  using Key = std::pair<int, int64_t>;

  struct Entry {
    Layout layout;
    Value value;
  };

  template <typename Visitor>
  void forEachWidth(const Visitor& visit) const {
    for (uint64_t rest = widths_; rest != 0; rest &= rest - 1) visit(std::countr_zero(rest));
  }

  std::multimap<Key, Entry> entries_;
  /// A bit for each width that occurs.
  uint64_t widths_ = 0;
};

}  // namespace stepc::exec

#endif  // STEPC_DIALECTS_EXEC_LAYOUT_INDEX_H_
