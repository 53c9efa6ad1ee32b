// What a program's arena holds.

#ifndef STEPC_COMPILER_REPORT_ARENA_USAGE_H_
#define STEPC_COMPILER_REPORT_ARENA_USAGE_H_

#include <cstdint>
#include <vector>

#include "dialects/exec/ops.h"

namespace stepc {

struct ArenaBytes {
  /// Copies of parameters in a narrower type.
  int64_t weightCopies = 0;
  /// The parameters' gradients, and buckets.
  int64_t gradients = 0;
  /// All else: activations, their gradients, and temporaries.
  int64_t activations = 0;
};

class ArenaUsage {
 public:
  explicit ArenaUsage(exec::ProgramOp program);

  /// What is in use while a command of the program runs.
  ArenaBytes at(mlir::Operation* command) const { return byTime_[times_.at(command)]; }
  /// The kinds peak at different times, so these do not add up to the arena's size.
  ArenaBytes peaks() const { return peaks_; }

 private:
  llvm::DenseMap<mlir::Operation*, int64_t> times_;
  std::vector<ArenaBytes> byTime_;
  ArenaBytes peaks_;
};

}  // namespace stepc

#endif  // STEPC_COMPILER_REPORT_ARENA_USAGE_H_
