// The rules of verify-schedule. Each reports its first fault, and may rely on those above it.

#ifndef STEPC_PASSES_VERIFICATION_RULES_H_
#define STEPC_PASSES_VERIFICATION_RULES_H_

#include "passes/verification/events.h"

namespace stepc {

/// What an error calls a transfer: "send", "receive" or "collective".
llvm::StringRef nounFor(mlir::Operation* transfer);

/// Each completion is awaited once, and nothing conflicts with its transfer until then.
llvm::LogicalResult verifyTransfers(exec::ProgramOp program, llvm::ArrayRef<Event> events);

/// A loop that runs ahead gives what its body would as written.
llvm::LogicalResult verifyHalves(exec::ProgramOp program);

/// A loop that writes memory reaches it through one piece, or through none.
llvm::LogicalResult verifyPieces(llvm::ArrayRef<Event> events);

/// What is read, and every result, has been written.
llvm::LogicalResult verifyInitialization(exec::ProgramOp program, llvm::ArrayRef<Event> events);

/// If memory is planned, every buffer has a place in the arena to itself for as long as it lives.
llvm::LogicalResult verifyArena(exec::ProgramOp program, llvm::ArrayRef<Event> events);

/// The module has one program for each stage, or none for any, and they agree on their inputs and
/// results. Gives them by stage.
llvm::FailureOr<llvm::SmallVector<exec::ProgramOp>> verifyStages(mlir::ModuleOp module);

/// The stages' transfers meet their partners, and the ranks cannot deadlock.
llvm::LogicalResult verifyRendezvous(llvm::ArrayRef<exec::ProgramOp> stages);

}  // namespace stepc

#endif  // STEPC_PASSES_VERIFICATION_RULES_H_
