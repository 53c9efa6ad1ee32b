// Disjoint ranges of positions, each with an owner.

#ifndef STEPC_PASSES_VERIFICATION_STRETCHES_H_
#define STEPC_PASSES_VERIFICATION_STRETCHES_H_

#include <cstdint>
#include <map>

#include "llvm/ADT/SmallVector.h"

namespace stepc {

template <typename Owner>
class Stretches {
 public:
  struct Stretch {
    int64_t begin;
    int64_t end;
    Owner owner;
  };

  /// It must not be empty, nor overlap another.
  void insert(const Stretch& stretch) { byEnd_.emplace(stretch.end, stretch); }
  void eraseEndingAt(int64_t end) { byEnd_.erase(end); }

  /// Those that share a position with [begin, end), in rising order.
  llvm::SmallVector<Stretch, 2> overlapping(int64_t begin, int64_t end) const {
    llvm::SmallVector<Stretch, 2> found;
    for (auto at = byEnd_.upper_bound(begin); at != byEnd_.end() && at->second.begin < end; ++at) {
      found.push_back(at->second);
    }
    return found;
  }

 private:
  std::map<int64_t, Stretch> byEnd_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_STRETCHES_H_
