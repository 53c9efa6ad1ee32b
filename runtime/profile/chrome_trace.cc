#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"
#include "runtime/profile/profile.h"

namespace stepc {
namespace {

using Json = nlohmann::ordered_json;

constexpr double kMicroseconds = 1e6;

Json naming(const char* what, int rank, int thread, const std::string& name) {
  return {{"ph", "M"}, {"name", what}, {"pid", rank}, {"tid", thread}, {"args", {{"name", name}}}};
}

Json toJson(const Profile::Event& event, int rank, int thread) {
  Json details = {{"source", event.source},
                  {"micro_batch", event.microBatch},
                  {"flops", event.flops},
                  {"bytes", event.bytes}};
  if (event.seconds() > 0) {
    details["GFLOP/s"] = event.flops / event.seconds() / 1e9;
    details["GB/s"] = event.bytes / event.seconds() / 1e9;
  }
  return {{"ph", "X"},
          {"name", event.name},
          {"cat", event.kind},
          {"pid", rank},
          {"tid", thread},
          {"ts", event.begin * kMicroseconds},
          {"dur", event.seconds() * kMicroseconds},
          {"args", std::move(details)}};
}

void addRank(const Profile::Timeline& timeline, int rank, Json& events) {
  events.push_back(naming("process_name", rank, 0, absl::StrCat("rank ", rank)));
  events.push_back(naming("thread_name", rank, 0, "compute"));
  // Events of one thread must nest, so transfers that overlap take further threads.
  std::vector<double> busyUntil;
  for (const Profile::Event& event : timeline) {
    int thread = 0;
    if (event.kind == Profile::kTransfer) {
      auto free = std::ranges::find_if(busyUntil, [&](double end) { return end <= event.begin; });
      thread = static_cast<int>(free - busyUntil.begin()) + 1;
      if (free == busyUntil.end()) {
        busyUntil.emplace_back();
        events.push_back(naming("thread_name", rank, thread, "communication"));
      }
      busyUntil[thread - 1] = event.end;
    }
    events.push_back(toJson(event, rank, thread));
  }
}

}  // namespace

std::string toChromeTrace(const Profile& profile) {
  Json events = Json::array();
  for (int rank = 0; rank < std::ssize(profile.ranks); ++rank) {
    addRank(profile.ranks[rank], rank, events);
  }
  Json trace = {{"displayTimeUnit", "ms"}, {"traceEvents", std::move(events)}};
  return trace.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace stepc
