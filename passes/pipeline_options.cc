#include "passes/pipeline_options.h"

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

template <int64_t PipelineOptions::* Field, int64_t Max>
Error setCount(PipelineOptions& options, StringRef value) {
  int64_t count = 0;
  if (value.getAsInteger(10, count) || count < 1 || count > Max) {
    return refuse(value, "a whole number from 1 to " + llvm::Twine(Max));
  }
  options.*Field = count;
  return Error::success();
}

Error setTarget(PipelineOptions&, StringRef value) {
  return value == "cpu" ? Error::success() : refuse(value, "cpu, the only target that can run");
}

Error setCombine(PipelineOptions& options, StringRef value) {
  if (value != "whole-batch" && value != "average") return refuse(value, "whole-batch or average");
  options.combine = value == "average" ? Combine::Average : Combine::WholeBatch;
  return Error::success();
}

Error setLink(PipelineOptions& options, StringRef value) {
  llvm::Expected<LinkProfile> profile = LinkProfile::load(value);
  if (!profile) return profile.takeError();
  options.link = profile->toJson();
  return Error::success();
}

Error disable(PipelineOptions& options, StringRef value) {
  for (StringRef name : llvm::split(value, ',')) options.disabled.insert(name.str());
  return Error::success();
}

constexpr int64_t kMaxCount = 1 << 20;
constexpr int64_t kMaxBytes = int64_t{1} << 48;

constexpr OptionInfo kOptions[] = {
    {"target", "TARGET", "What the step runs on: cpu", setTarget},
    {"ranks", "N", "The number of ranks; the IR describes one rank's share",
     setCount<&PipelineOptions::ranks, kMaxCount>},
    {"accumulate", "K", "The number of micro-batches in a step; the IR describes one",
     setCount<&PipelineOptions::accumulate, kMaxCount>},
    {"combine", "HOW", "How the shares' losses combine: whole-batch (default) or average",
     setCombine},
    {"bucket-bytes", "N", "Cut gradient buckets at this size instead of by the link",
     setCount<&PipelineOptions::bucketBytes, kMaxBytes>},
    {"bucket-count", "N", "Cut gradient buckets at this many gradients instead of by the link",
     setCount<&PipelineOptions::bucketCount, kMaxCount>},
    {"link", "PROFILE", "A shipped link profile, or a file from `stepc calibrate`", setLink},
    {"disable", "PASS", "Leave out an optimising pass; may be repeated", disable},
};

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
  // Naming every field makes a new one a compile error here, and never a stale cache.
  const auto& [ranks, accumulate, combine, bucketBytes, bucketCount, link, disabled] = options;
  return llvm::formatv("{0} {1} {2} {3} {4} {5} {6}", ranks, accumulate, static_cast<int>(combine),
                       bucketBytes, bucketCount, link, llvm::join(disabled, ","));
}

}  // namespace stepc
