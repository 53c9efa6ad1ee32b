// Joins the small parts of a collective, for a transport whose messages are dear.

#ifndef STEPC_RUNTIME_COLLECTIVES_BUNDLE_H_
#define STEPC_RUNTIME_COLLECTIVES_BUNDLE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "runtime/collectives/collective.h"
#include "runtime/support/memory.h"

namespace stepc {

/// Stands in for the parts of a reduce-scatter or an all-gather. The large ones stay as they are.
/// The small ones become one, each of whose pieces is the concatenation of theirs.
class Bundle {
 public:
  /// Copies the small parts' operands in. This rank is `self` of the `members`.
  absl::Status pack(const Collective& collective, int self, int members);
  std::span<const Part> parts() const { return parts_; }
  /// Copies their results out.
  void unpack() const;

  size_t heldBytes() const { return memory_.size(); }
  void abandon() { memory_.abandon(); }

 private:
  /// Calls `visitor(original, packed)` on each stretch of the small parts' wholes, or of their
  /// pieces.
  void forEachStretch(bool ofWholes, const auto& visitor) const;

  bool gathers_ = false;
  int self_ = 0;
  int members_ = 1;
  std::vector<Part> small_;
  /// If there are small parts, the last stands for them.
  std::vector<Part> parts_;
  Memory memory_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_BUNDLE_H_
