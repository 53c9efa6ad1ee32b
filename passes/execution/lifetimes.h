// When each buffer of the arena is in use, on one clock for a program and its loops.

#ifndef STEPC_PASSES_EXECUTION_LIFETIMES_H_
#define STEPC_PASSES_EXECUTION_LIFETIMES_H_

#include <cstdint>
#include <vector>

#include "dialects/exec/ops.h"

namespace stepc {

struct Lifetime {
  mlir::Value buffer;
  /// Both are included.
  int64_t first;
  int64_t last;
  /// How many times the buffer exists.
  int64_t slots = 1;
};

/// Leaves out empty buffers. One from outside a loop lives through all of it, and so does one that
/// both halves use, with its slots, if the loop runs ahead.
std::vector<Lifetime> lifetimesOf(exec::ProgramOp program);

/// The most bytes that are live at once.
int64_t peakBytes(llvm::ArrayRef<Lifetime> lifetimes);

}  // namespace stepc

#endif  // STEPC_PASSES_EXECUTION_LIFETIMES_H_
