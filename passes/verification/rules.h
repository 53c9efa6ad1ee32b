// The rules of verify-schedule. Each reports its first fault, and may rely on those above it.

#ifndef STEPC_PASSES_VERIFICATION_RULES_H_
#define STEPC_PASSES_VERIFICATION_RULES_H_

#include "passes/verification/timeline.h"

namespace stepc {

/// Each completion is awaited once, and nothing touches the collective's view until then.
llvm::LogicalResult verifyCollectives(exec::ProgramOp program, llvm::ArrayRef<Event> timeline);

/// A loop that writes memory reaches it through one piece, or through none.
llvm::LogicalResult verifyPieces(llvm::ArrayRef<Event> timeline);

/// What is read, and every result, has been written.
llvm::LogicalResult verifyInitialization(exec::ProgramOp program, llvm::ArrayRef<Event> timeline);

/// If memory is planned, every buffer has a place in the arena to itself for as long as it lives.
llvm::LogicalResult verifyArena(exec::ProgramOp program, llvm::ArrayRef<Event> timeline);

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_RULES_H_
