// Finds the pass that changes a program's result.

#ifndef STEPC_COMPILER_CHECK_H_
#define STEPC_COMPILER_CHECK_H_

#include <cstdint>

#include "compiler/session.h"

namespace stepc {

/// Interprets the program after every pass, on data made from the seed, and fails at the first pass
/// that should have kept the result and did not. Says what it found of each pass to `progress`.
llvm::LogicalResult check(
    Source source, const PipelineOptions& options, uint64_t seed, const DiagnosticHandler& handler,
    llvm::function_ref<void(llvm::StringRef pass, llvm::StringRef verdict)> progress);

}  // namespace stepc

#endif  // STEPC_COMPILER_CHECK_H_
