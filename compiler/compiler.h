// The compiler's entry points. Each reports its failures to the handler.

#ifndef STEPC_COMPILER_COMPILER_H_
#define STEPC_COMPILER_COMPILER_H_

#include <optional>
#include <string>

#include "compiler/session.h"

namespace stepc {

struct CompiledStep {
  /// The bytes of a .stepc file.
  std::string artifact;
  /// Why it was not found in the cache, or nothing if it was.
  std::optional<std::string> missReason;
};

/// Compiles a module's one step, or finds it in the cache.
llvm::FailureOr<CompiledStep> compile(Source source, const PipelineOptions& options,
                                      const DiagnosticHandler& handler,
                                      const ProgressHandler& progress = nullptr);

/// The IR after a pass of the pipeline, or as it was read.
llvm::FailureOr<std::string> printIr(Source source, const PipelineOptions& options,
                                     std::optional<llvm::StringRef> after,
                                     const DiagnosticHandler& handler,
                                     const ProgressHandler& progress = nullptr);

}  // namespace stepc

#endif  // STEPC_COMPILER_COMPILER_H_
