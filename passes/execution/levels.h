// A row of numbers in which a whole range is raised, or searched for its highest, in O(log n).

#ifndef STEPC_PASSES_EXECUTION_LEVELS_H_
#define STEPC_PASSES_EXECUTION_LEVELS_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace stepc {

/// All are 0 at first. A range is [begin, end).
class Levels {
 public:
  explicit Levels(size_t size);

  void add(size_t begin, size_t end, int64_t amount);
  /// The range must not be empty.
  int64_t highest(size_t begin, size_t end) const;

 private:
  struct Range {
    size_t begin;
    size_t end;
  };
  /// Of a binary tree with its root at 1.
  struct Node {
    /// What was added to all that the node covers.
    int64_t added = 0;
    /// Counts what was added here and below.
    int64_t highest = 0;
  };

  void add(size_t node, Range covered, Range range, int64_t amount);
  int64_t highest(size_t node, Range covered, Range range) const;

  size_t leaves_;
  std::vector<Node> nodes_;
};

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_LEVELS_H_
