// The name that a compiled step is cached under.

#ifndef STEPC_COMPILER_CACHE_KEY_H_
#define STEPC_COMPILER_CACHE_KEY_H_

#include <optional>
#include <string>

#include "mlir/IR/BuiltinOps.h"
#include "passes/pipeline_options.h"

namespace stepc {

/// A hash of the program without its locations, and of the options.
std::string digestOf(mlir::ModuleOp module, const PipelineOptions& options);

/// A hash of that digest, the compiler's own build and, for a CPU, what the code may use of it.
/// There is none if the compiler was linked without a build id.
std::optional<std::string> cacheKey(const std::string& digest, const PipelineOptions& options);

}  // namespace stepc

#endif  // STEPC_COMPILER_CACHE_KEY_H_
