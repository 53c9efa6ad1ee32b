#include "compiler/report/report_text.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "llvm/Support/FormatVariadic.h"

namespace stepc {
namespace {

using llvm::formatv;
using llvm::StringRef;
using llvm::json::Object;

int64_t count(const Object& object, StringRef key) { return object.getInteger(key).value_or(0); }
StringRef text(const Object& object, StringRef key) { return object.getString(key).value_or(""); }

std::string size(const Object& object, StringRef key) { return formatBytes(count(object, key)); }

std::string milliseconds(const Object& object, StringRef key) {
  return formatv("{0:F2} ms", 1000 * object.getNumber(key).value_or(0));
}

llvm::ArrayRef<llvm::json::Value> list(const Object& object, StringRef key) {
  const llvm::json::Array* array = object.getArray(key);
  if (array == nullptr) return {};
  return {array->data(), array->size()};
}

template <typename Value>
void printRow(llvm::raw_ostream& out, StringRef label, const Value& value) {
  out << formatv("  {0,-26}{1,12}\n", label, value);
}

void printMemory(const Object& report, llvm::raw_ostream& out) {
  out << "\nMemory on each rank\n";
  if (const Object* memory = report.getObject("memory")) {
    for (StringRef kind : {"parameter", "optimizer", "buffer", "setting", "arena", "constants",
                           "inputs", "results"}) {
      if (count(*memory, kind) > 0) printRow(out, kind, size(*memory, kind));
    }
  }
  printRow(out, "peak", size(report, "peak_bytes"));
  const Object* arena = report.getObject("arena_peaks");
  if (arena == nullptr) return;
  out << "\nIn the arena, the most at one time\n";
  printRow(out, "activations", size(*arena, "activations"));
  printRow(out, "gradients", size(*arena, "gradients"));
  printRow(out, "weight copies", size(*arena, "weight_copies"));
}

void printCollectives(const Object& report, llvm::raw_ostream& out) {
  out << "\nCollectives, in order\n";
  for (const llvm::json::Value& entry : list(report, "buckets")) {
    const Object* bucket = entry.getAsObject();
    if (bucket == nullptr) continue;
    StringRef reduction = text(*bucket, "reduction");
    out << formatv("  {0,10}  {1} of {2}{3}{4} over {5}, {6} tensor(s)\n", size(*bucket, "bytes"),
                   text(*bucket, "kind"), text(*bucket, "type"), reduction.empty() ? "" : " ",
                   reduction, text(*bucket, "axis"), count(*bucket, "tensors"));
  }
  const Object* prediction = report.getObject("prediction");
  if (prediction == nullptr) return;
  out << formatv("\nPrediction, not a measurement: {0} ranks on the link '{1}'\n",
                 count(*prediction, "ranks"), text(*prediction, "link"));
  printRow(out, "computation", milliseconds(*prediction, "compute_seconds"));
  printRow(out, "communication", milliseconds(*prediction, "communication_seconds"));
  printRow(out, "of which exposed", milliseconds(*prediction, "exposed_seconds"));
  printRow(out, "step", milliseconds(*prediction, "step_seconds"));
}

void printStages(const Object& report, const Object& schedule, llvm::raw_ostream& out) {
  out << formatv("  {0} stages and {1} micro-batch(es) under {2}, ideally idle for {3:P1}\n\n",
                 list(report, "stages").size(), count(schedule, "micro_batches"),
                 text(schedule, "name"), schedule.getNumber("ideal_idle_share").value_or(0));
  constexpr const char* kRow = "  {0,5}{1,10}{2,10}{3,13}{4,7}{5,12}{6,12}{7,12}{8,12}\n";
  out << formatv(kRow, "stage", "launches", "messages", "est. work", "slots", "parameter",
                 "optimizer", "arena", "peak");
  for (const llvm::json::Value& entry : list(report, "stages")) {
    const Object* stage = entry.getAsObject();
    const Object* memory = stage != nullptr ? stage->getObject("memory") : nullptr;
    if (memory == nullptr) continue;
    out << formatv(kRow, count(*stage, "stage"), count(*stage, "launches"),
                   count(*stage, "messages"), milliseconds(*stage, "estimated_seconds"),
                   count(*stage, "slots"), size(*memory, "parameter"), size(*memory, "optimizer"),
                   size(*memory, "arena"), size(*stage, "peak_bytes"));
  }
  out << formatv("\nThe rest is about stage {0}, which needs the most memory\n",
                 count(report, "stage"));
}

void printCasts(const Object& report, llvm::raw_ostream& out) {
  out << "\nCasts of forward activations\n";
  for (const llvm::json::Value& entry : list(report, "casts_by_type")) {
    const Object* cast = entry.getAsObject();
    if (cast == nullptr) continue;
    printRow(out, formatv("{0} to {1}", text(*cast, "from"), text(*cast, "to")).str(),
             count(*cast, "count"));
  }
}

/// The most numerous first, in lines that start under the column of changes.
void addOpLines(const Object* counts, char sign, std::vector<std::string>& lines) {
  constexpr size_t kWidth = 64;
  if (counts == nullptr || counts->empty()) return;
  std::vector<std::pair<int64_t, StringRef>> ops;
  for (const auto& [name, number] : *counts)
    ops.emplace_back(number.getAsInteger().value_or(0), name);
  llvm::sort(ops, [](auto a, auto b) {
    return std::pair(b.first, a.second) < std::pair(a.first, b.second);
  });
  lines.emplace_back();
  for (auto [number, name] : ops) {
    name.consume_front("train.");
    std::string item = formatv("  {0}{1} {2}", sign, number, name);
    if (lines.back().size() + item.size() > kWidth) lines.emplace_back();
    lines.back() += item;
  }
}

void printPasses(const Object& report, llvm::raw_ostream& out) {
  constexpr const char* kRow = "  {0,-24}{1,8}{2}\n";
  out << "\nPasses, with the ops after each and those that came and went\n";
  for (const llvm::json::Value& entry : list(report, "passes")) {
    const Object* pass = entry.getAsObject();
    if (pass == nullptr) continue;
    std::vector<std::string> lines;
    addOpLines(pass->getObject("added"), '+', lines);
    addOpLines(pass->getObject("removed"), '-', lines);
    if (lines.empty()) {
      lines.emplace_back(pass->getBoolean("changed").value_or(false) ? "  reorders or edits ops"
                                                                     : "");
    }
    out << formatv(kRow, text(*pass, "name"), count(*pass, "ops"), lines.front());
    for (const std::string& line : llvm::drop_begin(lines)) out << formatv(kRow, "", "", line);
  }
}

}  // namespace

std::string formatBytes(int64_t bytes) {
  if (bytes < 1024) return formatv("{0} B", bytes);
  const char* unit = "KMGTPE";
  double amount = static_cast<double>(bytes) / 1024;
  for (; amount >= 1024; amount /= 1024) ++unit;
  return formatv("{0:F1} {1}iB", amount, *unit);
}

std::string reportText(const Object& report) {
  std::string printed;
  llvm::raw_string_ostream out(printed);
  out << formatv("Each step, on {0} rank(s) of {1}\n", count(report, "ranks"),
                 text(report, "target"));
  const Object* schedule = report.getObject("schedule");
  if (schedule != nullptr && list(report, "stages").size() > 1) printStages(report, *schedule, out);
  printRow(out, "launches", count(report, "launches"));
  printRow(out, "of which matrix products", count(report, "matmuls"));
  if (report.getInteger("amax_update_launches").value_or(0) > 0)
    printRow(out, "of which amax updates", count(report, "amax_update_launches"));
  printRow(out, "distinct kernels", count(report, "kernels"));
  printRow(out, "collectives", count(report, "collectives"));
  printRow(out, "casts before fusion", count(report, "casts"));
  printRow(out, "read and written", size(report, "bytes_moved"));
  printRow(out, "copied", size(report, "copy_bytes"));
  printRow(out, "of which into buckets", size(report, "bucket_copy_bytes"));
  printMemory(report, out);
  if (!list(report, "casts_by_type").empty()) printCasts(report, out);
  if (count(report, "collectives") > 0) printCollectives(report, out);
  if (!list(report, "remarks").empty()) out << "\nRemarks\n";
  for (const llvm::json::Value& remark : list(report, "remarks")) {
    out << "  " << remark.getAsString().value_or("") << "\n";
  }
  printPasses(report, out);
  if (std::optional<StringRef> reason = report.getString("cache_miss_reason")) {
    out << "\nWhy the cache missed when it was compiled\n  " << *reason << "\n";
  }
  return printed;
}

}  // namespace stepc
