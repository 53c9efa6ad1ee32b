#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "runtime/profile/profile.h"

namespace stepc {
namespace {

/// Commands that take less of a step than this are summed in one row.
constexpr double kSmallestShare = 0.003;

struct Total {
  int64_t calls = 0;
  double seconds = 0;
  double flops = 0;
  double bytes = 0;

  void add(const Total& other) {
    calls += other.calls;
    seconds += other.seconds;
    flops += other.flops;
    bytes += other.bytes;
  }
};

/// A name, and a source position.
using Title = std::pair<std::string_view, std::string_view>;

std::string rate(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? absl::StrFormat("%.1f", amount / seconds / 1e9) : "";
}

/// The file's own name and the line, which is all that fits. The trace has the whole position.
std::string_view shortened(std::string_view source) {
  source.remove_prefix(source.rfind('/') + 1);
  return std::ranges::count(source, ':') > 1 ? source.substr(0, source.rfind(':')) : source;
}

void addRow(const Title& title, const Total& total, const Total& steps, std::string& text) {
  auto count = static_cast<double>(steps.calls);
  absl::StrAppendFormat(&text, "%10.3f %5.1f%% %6.0f %8s %6s  %s", 1e3 * total.seconds / count,
                        100 * total.seconds / steps.seconds,
                        static_cast<double>(total.calls) / count, rate(total.flops, total.seconds),
                        rate(total.bytes, total.seconds), title.first);
  if (!title.second.empty()) absl::StrAppendFormat(&text, "  (%s)", shortened(title.second));
  text += '\n';
}

void addRows(const std::map<Title, Total>& totals, const Total& steps, std::string& text) {
  std::vector<std::pair<Title, Total>> rows(totals.begin(), totals.end());
  std::ranges::stable_sort(rows, std::greater(), [](auto& row) { return row.second.seconds; });
  Total rest;
  for (const auto& [title, total] : rows) {
    if (total.seconds < kSmallestShare * steps.seconds) {
      rest.add(total);
    } else {
      addRow(title, total, steps, text);
    }
  }
  if (rest.calls > 0) addRow({"the rest", ""}, rest, steps, text);
}

void addRank(const Profile::Timeline& timeline, size_t rank, std::string& text) {
  Total steps;
  std::map<Title, Total> kinds;
  std::map<Title, Total> commands;
  for (const Profile::Event& event : timeline) {
    Total one{1, event.seconds(), event.flops, event.bytes};
    if (event.kind == Profile::kStep) {
      steps.add(one);
    } else if (event.kind != Profile::kTransfer) {
      kinds[{event.kind, ""}].add(one);
      commands[{event.name, event.source}].add(one);
    }
  }
  if (!(steps.seconds > 0)) {
    absl::StrAppendFormat(&text, "Rank %d ran no step.\n", rank);
    return;
  }
  auto waits = kinds.find({Profile::kWait, ""});
  absl::StrAppendFormat(&text, "Rank %d: %.3f ms a step over %d, idle for %.1f%% of it\n", rank,
                        1e3 * steps.seconds / static_cast<double>(steps.calls), steps.calls,
                        waits == kinds.end() ? 0 : 100 * waits->second.seconds / steps.seconds);
  text += "        ms  share  calls  GFLOP/s   GB/s\n";
  addRows(kinds, steps, text);
  text += '\n';
  addRows(commands, steps, text);
}

}  // namespace

std::string toTable(const Profile& profile) {
  std::string text;
  for (size_t rank = 0; rank < profile.ranks.size(); ++rank) {
    if (rank > 0) text += '\n';
    addRank(profile.ranks[rank], rank, text);
  }
  return text;
}

}  // namespace stepc
