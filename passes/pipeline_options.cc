#include "passes/pipeline_options.h"

#include <bit>
#include <limits>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/cost/link_profile.h"

namespace stepc {

using llvm::Error;
using llvm::StringRef;

namespace {

Error refuse(StringRef value, const llvm::Twine& expected) {
  return llvm::createStringError("expected " + expected + ", not '" + value + "'");
}

/// The field at the end of a path of members.
template <auto... Path>
auto& field(PipelineOptions& options) {
  return (options.*....*Path);
}

template <int64_t Min, int64_t Max, auto... Path>
Error setCount(PipelineOptions& options, StringRef value) {
  int64_t count = 0;
  if (value.getAsInteger(10, count) || count < Min || count > Max) {
    return refuse(value, llvm::formatv("a whole number from {0} to {1}", Min, Max));
  }
  field<Path...>(options) = count;
  return Error::success();
}

Error choose(std::string& chosen, StringRef value, llvm::ArrayRef<StringRef> choices) {
  if (!llvm::is_contained(choices, value)) {
    return refuse(value, llvm::join(choices.drop_back(), ", ") + " or " + choices.back());
  }
  chosen = value;
  return Error::success();
}

template <auto... Path>
Error setSwitch(PipelineOptions& options, StringRef value) {
  // A switch that is only named is on.
  if (!llvm::is_contained({"", "true", "false"}, value)) return refuse(value, "true or false");
  field<Path...>(options) = value != "false";
  return Error::success();
}

template <auto... Path>
Error addNames(PipelineOptions& options, StringRef value) {
  for (StringRef name : llvm::split(value, ',')) field<Path...>(options).insert(name.trim().str());
  return Error::success();
}

Error setTarget(PipelineOptions& options, StringRef value) {
  std::string name;
  if (Error error = choose(name, value,
                           {"cpu", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4", "sm_80",
                            "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"})) {
    return error;
  }
  options.cpuLevel = value.starts_with("x86-64") ? name : "";
  if (!value.consume_front("sm_") || value.getAsInteger(10, options.sm)) options.sm = 0;
  return Error::success();
}

Error setOptimizer(PipelineOptions& options, StringRef value) {
  return choose(options.optimizer, value, {"adamw", "sgd"});
}

Error addOptimizerSettings(PipelineOptions& options, StringRef value) {
  for (StringRef setting : llvm::split(value, ','))
    options.optimizerSettings.push_back(setting.trim().str());
  return Error::success();
}

Error setAmpType(PipelineOptions& options, StringRef value) {
  return choose(options.amp.type, value == "fp16" ? "f16" : value, {"bf16", "f16"});
}

Error setAmpLevel(PipelineOptions& options, StringRef value) {
  return choose(options.amp.level, value, {"OD", "O1", "O2"});
}

Error setAmpGradients(PipelineOptions& options, StringRef value) {
  if (value != "f32" && value != "low") return refuse(value, "f32 or low");
  options.amp.lowGradients = value == "low";
  return Error::success();
}

Error setInitialScale(PipelineOptions& options, StringRef value) {
  double scale = 0;
  if (value.getAsDouble(scale) || !(scale >= 1 && scale <= std::numeric_limits<float>::max())) {
    return refuse(value, "a finite number that is at least 1");
  }
  options.amp.initialScale = scale;
  return Error::success();
}

Error setFp8Scaling(PipelineOptions& options, StringRef value) {
  return choose(options.fp8.scaling, value, {"delayed", "current"});
}

Error setFp8Algorithm(PipelineOptions& options, StringRef value) {
  return choose(options.fp8.algorithm, value, {"max", "most_recent"});
}

Error setCombine(PipelineOptions& options, StringRef value) {
  if (value != "whole-batch" && value != "average") return refuse(value, "whole-batch or average");
  options.combine = value == "average" ? Combine::Average : Combine::WholeBatch;
  return Error::success();
}

Error setSchedule(PipelineOptions& options, StringRef value) {
  return choose(options.schedule, value, {"1f1b", "f-then-b"});
}

Error setLink(PipelineOptions& options, StringRef value) {
  llvm::Expected<LinkProfile> profile = LinkProfile::load(value);
  if (!profile) return profile.takeError();
  options.link = profile->toJson();
  return Error::success();
}

constexpr int64_t kMaxCount = 1 << 20;
constexpr int64_t kMaxStages = 1 << 10;
constexpr int64_t kMaxBytes = int64_t{1} << 48;

constexpr int64_t kMaxInterval = std::numeric_limits<int32_t>::max();
constexpr int64_t kMaxHistory = 1 << 14;
constexpr int64_t kMaxMargin = 64;

constexpr auto kAmp = &PipelineOptions::amp;
constexpr auto kFp8 = &PipelineOptions::fp8;

constexpr OptionInfo kOptions[] = {
    {"target", "TARGET",
     "What the step runs on: cpu (this one; default), a level such as x86-64-v3, or a GPU such as "
     "sm_90",
     setTarget},
    {"tf32", "", "Let a GPU round the operands of f32 products to TF32",
     setSwitch<&PipelineOptions::tf32>},
    {"optimizer", "NAME", "What trains a Paddle program, or a train.minimize: adamw or sgd",
     setOptimizer},
    {"optimizer-settings", "LIST", "Its settings, such as lr=3e-4,weight_decay=0.1",
     addOptimizerSettings},
    {"ranks", "N", "The number of ranks; the IR describes one rank's share",
     setCount<1, kMaxCount, &PipelineOptions::ranks>},
    {"accumulate", "K", "The number of micro-batches in a step; the IR describes one",
     setCount<1, kMaxCount, &PipelineOptions::accumulate>},
    {"combine", "HOW", "How the shares' losses combine: whole-batch (default) or average",
     setCombine},
    {"stages", "N", "Cut the model into this many pipeline stages, which must divide the ranks",
     setCount<1, kMaxStages, &PipelineOptions::stages>},
    {"schedule", "NAME", "The order of a stage's work: 1f1b (default) or f-then-b", setSchedule},
    {"shard-optimizer", "", "Divide the optimizer's state and work among the data ranks",
     setSwitch<&PipelineOptions::shardOptimizer>},
    {"bucket-bytes", "N", "Cut gradient buckets at this size instead of by the link",
     setCount<1, kMaxBytes, &PipelineOptions::bucketBytes>},
    {"bucket-count", "N", "Cut gradient buckets at this many gradients instead of by the link",
     setCount<1, kMaxCount, &PipelineOptions::bucketCount>},
    {"link", "PROFILE", "A shipped link profile, or a file from `stepc calibrate`", setLink},
    {"amp", "TYPE", "Mixed precision in bf16 or f16", setAmpType},
    {"amp-level", "LEVEL", "Which ops are in low precision: OD, O1 or O2 (default)", setAmpLevel},
    {"amp-promote", "", "At O2, let an f32 input make an unlisted op f32",
     setSwitch<kAmp, &AmpOptions::promote>},
    {"amp-white", "OPS", "More ops to run in low precision", addNames<kAmp, &AmpOptions::white>},
    {"amp-black", "OPS", "More ops to run in f32", addNames<kAmp, &AmpOptions::black>},
    {"amp-gradients", "TYPE", "What gradients travel in: f32 (default) or low", setAmpGradients},
    {"amp-init-scale", "X", "The first loss scale for f16 (default 65536)", setInitialScale},
    {"amp-growth-interval", "N", "The good steps that double the loss scale (default 2000)",
     setCount<1, kMaxInterval, kAmp, &AmpOptions::growthInterval>},
    {"fp8", "SCALING", "Linear layers in FP8, with delayed or current scaling", setFp8Scaling},
    {"fp8-history", "N", "The length of an amax history (default 1024)",
     setCount<1, kMaxHistory, kFp8, &Fp8Options::history>},
    {"fp8-algorithm", "HOW", "Which amax sets the scale: max (default) or most_recent",
     setFp8Algorithm},
    {"fp8-margin", "N", "Divide each FP8 scale by 2 to this power (default 0)",
     setCount<0, kMaxMargin, kFp8, &Fp8Options::margin>},
    {"fp8-power-of-two", "", "Round each FP8 scale down to a power of two",
     setSwitch<kFp8, &Fp8Options::powerOfTwo>},
    {"disable", "PASS", "Leave out an optimising pass; may be repeated",
     addNames<&PipelineOptions::disabled>},
};

// Each fingerprint names every field, which makes a new one a compile error and never a stale
// cache.

std::string fingerprint(const AmpOptions& options) {
  const auto& [type, level, promote, white, black, lowGradients, scale, interval] = options;
  return llvm::formatv("{0} {1} {2} [{3}] [{4}] {5} {6} {7}", type, level, promote,
                       llvm::join(white, ","), llvm::join(black, ","), lowGradients,
                       std::bit_cast<uint64_t>(scale), interval);
}

std::string fingerprint(const Fp8Options& options) {
  const auto& [scaling, history, algorithm, margin, powerOfTwo] = options;
  return llvm::formatv("{0} {1} {2} {3} {4}", scaling, history, algorithm, margin, powerOfTwo);
}

}  // namespace

llvm::ArrayRef<OptionInfo> allOptions() { return kOptions; }

Error setOption(PipelineOptions& options, StringRef name, StringRef value) {
  for (const OptionInfo& option : kOptions) {
    if (option.name != name) continue;
    Error error = option.set(options, value);
    if (!error) return error;
    return llvm::createStringError(name + ": " + toString(std::move(error)));
  }
  auto names = llvm::map_range(kOptions, [](const OptionInfo& option) { return option.name; });
  return llvm::createStringError("there is no option '" + name + "'; the options are " +
                                 llvm::join(names, ", "));
}

std::string fingerprint(const PipelineOptions& options) {
  const auto& [sm, cpuLevel, tf32, optimizer, optimizerSettings, amp, fp8, ranks, accumulate,
               combine, stages, schedule, shardOptimizer, bucketBytes, bucketCount, link,
               disabled] = options;
  return llvm::formatv(
      "{0} {1} {2} {3} [{4}] {5} {6} {7} {8} {9} {10} {11} {12} {13} {14} {15} {16}", sm, cpuLevel,
      tf32, optimizer, llvm::join(optimizerSettings, ","), fingerprint(amp), fingerprint(fp8),
      ranks, accumulate, static_cast<int>(combine), stages, schedule, shardOptimizer, bucketBytes,
      bucketCount, link, llvm::join(disabled, ","));
}

}  // namespace stepc
