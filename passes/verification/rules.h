// The rules of verify-schedule. Each reports its first fault, and may rely on those above it.

#ifndef STEPC_PASSES_VERIFICATION_RULES_H_
#define STEPC_PASSES_VERIFICATION_RULES_H_

#include "passes/verification/events.h"

namespace stepc {

/// Each completion is awaited once, and nothing touches the collective's view until then.
llvm::LogicalResult verifyCollectives(exec::ProgramOp program, llvm::ArrayRef<Event> events);

/// A loop that writes memory reaches it through one piece, or through none.
llvm::LogicalResult verifyPieces(llvm::ArrayRef<Event> events);

/// What is read, and every result, has been written.
llvm::LogicalResult verifyInitialization(exec::ProgramOp program, llvm::ArrayRef<Event> events);

/// If memory is planned, every buffer has a place in the arena to itself for as long as it lives.
llvm::LogicalResult verifyArena(exec::ProgramOp program, llvm::ArrayRef<Event> events);

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_RULES_H_
