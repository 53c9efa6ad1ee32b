// `stepc cache`.

#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include "compiler/cache_note.h"
#include "compiler/report/report_text.h"
#include "llvm/Support/FormatVariadic.h"
#include "tools/cli/commands.h"

namespace stepc::cli {

using llvm::formatv;

namespace {

constexpr size_t kKeyDigits = 12;

std::string describeAge(std::filesystem::file_time_type used) {
  using namespace std::chrono_literals;
  auto age = std::filesystem::file_time_type::clock::now() - used;
  if (age < 1min) return "just now";
  if (age < 2h) return formatv("{0} min ago", age / 1min);
  return age < 48h ? formatv("{0} hours ago", age / 1h).str()
                   : formatv("{0} days ago", age / 24h).str();
}

std::string describeTotal(const std::vector<Cache::Listing>& entries) {
  int64_t bytes = 0;
  for (const Cache::Listing& entry : entries) bytes += static_cast<int64_t>(entry.bytes);
  return formatv("{0} {1}, {2}", entries.size(), entries.size() == 1 ? "entry" : "entries",
                 formatBytes(bytes));
}

/// Names come from programs, and must not steer the terminal.
void printField(llvm::StringRef label, std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  if (!text.empty()) llvm::outs() << formatv("  {0,-9}{1}\n", label, text);
}

void printEntry(const Cache::Listing& entry) {
  llvm::outs() << formatv("\n{0}  {1}, used {2}\n", entry.key.substr(0, kKeyDigits),
                          formatBytes(static_cast<int64_t>(entry.bytes)), describeAge(entry.used));
  std::optional<CacheNote> note = CacheNote::parse(entry.note);
  if (!note) return printField("damaged", "or from another version of stepc");
  std::string options;
  for (const auto& [name, value] : note->options) {
    options += formatv("{0}{1}={2}", options.empty() ? "" : " ", name, value);
  }
  printField("source", note->source);
  printField("inputs", note->inputs);
  printField("target", note->key.target.substr(0, note->key.target.find(' ')));
  printField("options", options);
  printField("missed", note->missReason);
}

}  // namespace

llvm::LogicalResult listCache() {
  Cache cache = Cache::fromEnvironment();
  std::vector<Cache::Listing> entries = cache.list();
  llvm::outs() << formatv("{0}: {1} of at most {2}\n", cache.options().directory.native(),
                          describeTotal(entries),
                          formatBytes(static_cast<int64_t>(cache.options().limitBytes)));
  llvm::for_each(entries, printEntry);
  return llvm::success();
}

llvm::LogicalResult clearCache() {
  Cache cache = Cache::fromEnvironment();
  std::vector<Cache::Listing> entries = cache.list();
  if (absl::Status cleared = cache.clear(); !cleared.ok()) return fail(cleared.message());
  llvm::outs() << formatv("{0}: removed {1}\n", cache.options().directory.native(),
                          describeTotal(entries));
  return llvm::success();
}

}  // namespace stepc::cli
