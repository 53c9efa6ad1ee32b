// The options of the pipeline, which the command line, the C API and stepc-opt all set by name.

#ifndef STEPC_PASSES_PIPELINE_OPTIONS_H_
#define STEPC_PASSES_PIPELINE_OPTIONS_H_

#include <cstdint>
#include <set>
#include <string>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace stepc {

/// How the losses of ranks and micro-batches make the step's loss.
enum class Combine { WholeBatch, Average };

struct PipelineOptions {
  /// 0 keeps the module's own mesh.
  int64_t ranks = 0;
  int64_t accumulate = 1;
  Combine combine = Combine::WholeBatch;
  /// See `fuse-allreduce`.
  int64_t bucketBytes = 0;
  int64_t bucketCount = 0;
  /// The profile's JSON, so that the options alone decide the result. Empty for the default.
  std::string link;
  /// The names of optimising passes to leave out.
  std::set<std::string> disabled;
};

struct OptionInfo {
  llvm::StringRef name;
  llvm::StringRef placeholder;
  llvm::StringRef description;
  llvm::Error (*set)(PipelineOptions&, llvm::StringRef value);
};

llvm::ArrayRef<OptionInfo> allOptions();

llvm::Error setOption(PipelineOptions& options, llvm::StringRef name, llvm::StringRef value);

/// Text that is equal only for equal options.
std::string fingerprint(const PipelineOptions& options);

}  // namespace stepc

#endif  // STEPC_PASSES_PIPELINE_OPTIONS_H_
