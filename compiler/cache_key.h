// The name that a compiled step is cached under, and the parts that it is made of.

#ifndef STEPC_COMPILER_CACHE_KEY_H_
#define STEPC_COMPILER_CACHE_KEY_H_

#include <optional>
#include <string>

#include "mlir/IR/BuiltinOps.h"
#include "passes/pipeline_options.h"

namespace stepc {

struct CacheKey {
  /// A hash of the program without its locations.
  std::string program;
  /// A hash of the options, but for the target.
  std::string options;
  /// For a CPU, the processor and what the code may use of it.
  std::string target;
  /// The compiler's build.
  std::string compiler;
  /// A hash of the program and all the options, on which the ranks of a job must agree.
  std::string digest;

  /// There is none if the compiler was linked without a build id.
  static std::optional<CacheKey> of(mlir::ModuleOp module, const PipelineOptions& options);

  /// A hash of all the parts.
  std::string name() const;
};

std::string hashOf(llvm::ArrayRef<llvm::StringRef> parts);

/// A hash of the IR without its locations.
std::string hashOf(mlir::ModuleOp module);

}  // namespace stepc

#endif  // STEPC_COMPILER_CACHE_KEY_H_
