// The options of the pipeline, which the command line, the C API and stepc-opt all set by name.

#ifndef STEPC_PASSES_PIPELINE_OPTIONS_H_
#define STEPC_PASSES_PIPELINE_OPTIONS_H_

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace stepc {

/// How the losses of ranks and micro-batches make the step's loss.
enum class Combine { WholeBatch, Average };

/// See `amp-insert-casts`, `scale-loss` and `narrow-allreduce`.
struct AmpOptions {
  /// "f16" or "bf16", or empty for no mixed precision.
  std::string type;
  std::string level = "O2";
  bool promote = false;
  std::set<std::string> white;
  std::set<std::string> black;
  /// Whether gradients travel between ranks in the low type, and not in f32.
  bool lowGradients = false;
  double initialScale = 65536;
  int64_t growthInterval = 2000;

  bool operator==(const AmpOptions&) const = default;
};

/// See `fp8-insert-scaling`.
struct Fp8Options {
  /// "delayed" or "current", or empty for no FP8.
  std::string scaling;
  int64_t history = 1024;
  /// "max" or "most_recent".
  std::string algorithm = "max";
  int64_t margin = 0;
  bool powerOfTwo = false;

  bool operator==(const Fp8Options&) const = default;
};

struct PipelineOptions {
  /// A CUDA compute capability, such as 90, or 0 for a CPU.
  int64_t sm = 0;
  /// A level of x86-64, such as "x86-64-v3", or empty for all that the host's processor has.
  std::string cpuLevel;
  bool tf32 = false;
  /// See `set-optimizer`. Empty ones keep the program's own.
  std::string optimizer;
  std::vector<std::string> optimizerSettings;
  AmpOptions amp;
  Fp8Options fp8;
  /// 0 keeps the module's own mesh.
  int64_t ranks = 0;
  int64_t accumulate = 1;
  Combine combine = Combine::WholeBatch;
  int64_t stages = 1;
  /// The order of a stage's forward and backward passes: "1f1b" or "f-then-b".
  std::string schedule = "1f1b";
  bool shardOptimizer = false;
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
  /// Empty for a switch, which is true or false.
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
