// The name that a compiled step is cached under.

#ifndef STEPC_COMPILER_CACHE_KEY_H_
#define STEPC_COMPILER_CACHE_KEY_H_

#include <optional>
#include <string>

#include "compiler/codegen/cpu.h"
#include "passes/pipeline_options.h"

namespace stepc {

/// A hash of the program without its locations, the options, the target and the compiler's own
/// build. There is none if the compiler was linked without a build id.
std::optional<std::string> cacheKey(mlir::ModuleOp module, const PipelineOptions& options,
                                    const codegen::CpuTarget& target);

}  // namespace stepc

#endif  // STEPC_COMPILER_CACHE_KEY_H_
