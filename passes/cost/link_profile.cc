#include "passes/cost/link_profile.h"

#include <algorithm>
#include <cmath>

#include "dialects/text/screening.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

namespace stepc {

namespace json = llvm::json;

// llvm::json finds these by argument-dependent lookup.
static bool fromJSON(const json::Value& value, LinkProfile::Sample& sample, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("bytes", sample.bytes) && fields.map("seconds", sample.seconds);
}

static bool fromJSON(const json::Value& value, LinkProfile& profile, json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.map("name", profile.name) && fields.map("ranks", profile.ranks) &&
         fields.map("allreduce", profile.samples) &&
         fields.mapOptional("flops_per_second", profile.flopsPerSecond) &&
         fields.mapOptional("bytes_per_second", profile.bytesPerSecond);
}

namespace {

constexpr int64_t kMiB = 1 << 20;
constexpr uint64_t kMaxProfileBytes = kMiB;

bool isPositive(double value) { return std::isfinite(value) && value > 0; }

llvm::Expected<LinkProfile> parse(llvm::StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  if (llvm::Error error = screenText(text)) return error;
  llvm::Expected<LinkProfile> profile = json::parse<LinkProfile>(text, "profile");
  if (!profile) return profile;
  if (profile->ranks < 2 || profile->samples.size() < 2 || !isPositive(profile->flopsPerSecond) ||
      !isPositive(profile->bytesPerSecond)) {
    return llvm::createStringError("it needs at least two ranks, two samples and positive rates");
  }
  LinkProfile::Sample previous{-1, 0};
  for (LinkProfile::Sample& sample : profile->samples) {
    if (sample.bytes <= previous.bytes || !isPositive(sample.seconds)) {
      return llvm::createStringError("its sizes must rise, and its times be positive");
    }
    // Noise must not make a larger message look quicker.
    sample.seconds = std::max(sample.seconds, previous.seconds);
    previous = sample;
  }
  return profile;
}

/// From a published latency, time for 32 MiB (or 0 if there is none) and large-message rate.
LinkProfile published(std::string name, int64_t ranks, double latency, double secondsFor32MiB,
                      double bytesPerSecond) {
  if (secondsFor32MiB == 0) secondsFor32MiB = latency + 32 * kMiB / bytesPerSecond;
  double secondsFor1GiB = secondsFor32MiB + 992 * kMiB / bytesPerSecond;
  return {.name = std::move(name),
          .ranks = ranks,
          .samples = {{0, latency}, {32 * kMiB, secondsFor32MiB}, {1024 * kMiB, secondsFor1GiB}}};
}

}  // namespace

// docs/data-parallelism.md gives the source of each.
std::vector<LinkProfile> shippedLinkProfiles() {
  return {
      published("local", 2, 100e-6, 0, 1.5e9),
      published("ethernet-10g", 8, 523e-6, 0, 1.2e9),
      published("infiniband-56g", 8, 98e-6, 0, 3.3e9),
      published("efa-p4de", 16, 162e-6, 1540e-6, 42e9),
      published("efa-p5", 16, 70e-6, 440e-6, 260e9),
      published("nvlink-h200", 8, 31e-6, 195e-6, 274e9),
  };
}

llvm::Expected<LinkProfile> LinkProfile::load(llvm::StringRef source) {
  std::vector<std::string> names;
  for (LinkProfile& shipped : shippedLinkProfiles()) {
    if (source.empty() || shipped.name == source) return shipped;
    names.push_back(shipped.name);
  }
  if (source.starts_with("{")) return parse(source);
  if (uint64_t bytes = 0; !llvm::sys::fs::file_size(source, bytes) && bytes > kMaxProfileBytes) {
    return llvm::createStringError(
        llvm::formatv("'{0}' is not a link profile: it is larger than 1 MiB", source));
  }
  auto file = llvm::MemoryBuffer::getFile(source);
  if (!file) {
    return llvm::createStringError(
        llvm::formatv("the link '{0}' is neither a readable file ({1}) nor one of {2}", source,
                      file.getError().message(), llvm::join(names, ", ")));
  }
  llvm::Expected<LinkProfile> profile = parse((*file)->getBuffer());
  if (profile) return profile;
  return llvm::createStringError(
      llvm::formatv("'{0}' is not a link profile: {1}", source, toString(profile.takeError())));
}

std::string LinkProfile::toJson() const {
  json::Array allreduce;
  for (const Sample& sample : samples) {
    allreduce.push_back(json::Object{{"bytes", sample.bytes}, {"seconds", sample.seconds}});
  }
  return llvm::formatv("{0:2}", json::Value(json::Object{{"name", name},
                                                         {"ranks", ranks},
                                                         {"allreduce", std::move(allreduce)},
                                                         {"flops_per_second", flopsPerSecond},
                                                         {"bytes_per_second", bytesPerSecond}}));
}

double LinkProfile::allreduceSeconds(int64_t bytes, int64_t groupSize) const {
  if (groupSize < 2) return 0;
  auto high = std::partition_point(samples.begin() + 1, samples.end() - 1,
                                   [&](const Sample& sample) { return sample.bytes < bytes; });
  const Sample& low = high[-1];
  double fraction = static_cast<double>(std::max<int64_t>(bytes - low.bytes, 0)) /
                    static_cast<double>(high->bytes - low.bytes);
  double seconds = low.seconds + fraction * (high->seconds - low.seconds);

  // Small messages go by a tree; each rank of a ring sends 2 (n - 1) / n of a large one.
  double latency = samples.front().seconds;
  auto ringShare = [](int64_t n) { return 1 - 1 / static_cast<double>(n); };
  return latency * std::log2(groupSize) / std::log2(ranks) +
         (seconds - latency) * ringShare(groupSize) / ringShare(ranks);
}

}  // namespace stepc
