#include "compiler/cache_note.h"

#include <tuple>
#include <utility>
#include <vector>

#include "compiler/source_positions.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "runtime/artifact/format.h"

namespace stepc {

using namespace mlir;
using llvm::formatv;
namespace json = llvm::json;

namespace {

using OptionValues = std::map<std::string, std::string>;

/// A miss reads the notes of only so many entries, so that a full cache does not slow it down.
constexpr size_t kMostEntriesCompared = 200;

/// An option that is left out here is still noticed, but not named.
OptionValues valuesOf(const PipelineOptions& options) {
  auto text = [](const auto& value) { return formatv("{0}", value).str(); };
  const AmpOptions& amp = options.amp;
  const Fp8Options& fp8 = options.fp8;
  return {
      {"tf32", text(options.tf32)},
      {"optimizer", options.optimizer},
      {"optimizer-settings", llvm::join(options.optimizerSettings, ",")},
      {"ranks", text(options.ranks)},
      {"accumulate", text(options.accumulate)},
      {"combine", options.combine == Combine::Average ? "average" : "whole-batch"},
      {"stages", text(options.stages)},
      {"schedule", options.schedule},
      {"shard-optimizer", text(options.shardOptimizer)},
      {"bucket-bytes", text(options.bucketBytes)},
      {"bucket-count", text(options.bucketCount)},
      {"link", "profile " + hashOf({options.link}).substr(0, 8)},
      {"disable", llvm::join(options.disabled, ",")},
      {"amp", amp.type},
      {"amp-level", amp.level},
      {"amp-promote", text(amp.promote)},
      {"amp-white", llvm::join(amp.white, ",")},
      {"amp-black", llvm::join(amp.black, ",")},
      {"amp-gradients", amp.lowGradients ? "low" : "f32"},
      {"amp-init-scale", text(amp.initialScale)},
      {"amp-growth-interval", text(amp.growthInterval)},
      {"fp8", fp8.scaling},
      {"fp8-history", text(fp8.history)},
      {"fp8-algorithm", fp8.algorithm},
      {"fp8-margin", text(fp8.margin)},
      {"fp8-power-of-two", text(fp8.powerOfTwo)},
  };
}

OptionValues chosenValuesOf(const PipelineOptions& options) {
  OptionValues values = valuesOf(options);
  for (const auto& [name, usual] : valuesOf({})) {
    if (values[name] == usual) values.erase(name);
  }
  return values;
}

void describeProgram(ModuleOp module, CacheNote& note) {
  std::string parameters;
  for (Operation& op : module.getOps()) {
    auto state = dyn_cast<train::StateOp>(op);
    if (state && state.getKind() == train::StateKind::Parameter) {
      parameters += formatv("{0} {1}\n", state.getSymName(), Type(state.getType()));
    }
    auto names = op.getAttrOfType<ArrayAttr>("input_names");
    if (!names || op.getNumRegions() != 1) continue;
    std::vector<std::string> inputs;
    for (auto [name, input] :
         llvm::zip(names.getAsValueRange<StringAttr>(), op.getRegion(0).getArguments())) {
      ArrayRef<int64_t> shape = shapeOf(input);
      inputs.push_back(
          formatv("{0} {1}[{2}]", name, getElementTypeOrSelf(input), llvm::iterator_range(shape)));
    }
    note.inputs = json::fixUTF8(inputs.empty() ? "none" : llvm::join(inputs, ", "));
    note.source = json::fixUTF8(formatPosition(op.getLoc()));
  }
  note.model = hashOf({parameters});
}

std::string describeChange(const Twine& what, StringRef before, StringRef now) {
  return (what + " was " + before + " and is " + now).str();
}

std::vector<std::string> changedOptions(const OptionValues& before, const OptionValues& now) {
  auto valueIn = [](const OptionValues& values, const std::string& name) {
    return values.contains(name) ? values.at(name) : "the default";
  };
  OptionValues either = before;
  either.insert(now.begin(), now.end());
  std::vector<std::string> changes;
  for (const std::string& name : llvm::make_first_range(either)) {
    if (valueIn(before, name) == valueIn(now, name)) continue;
    changes.push_back(describeChange(name, valueIn(before, name), valueIn(now, name)));
  }
  return changes;
}

std::string describeProgramChange(const CacheNote& before, const CacheNote& now) {
  if (before.model != now.model) return "it has other parameters";
  if (before.inputs == now.inputs) return "its parameters and inputs are the same, but not its ops";
  return "its inputs were " + before.inputs + " and are " + now.inputs;
}

/// Each starts with the part of the key that it is about.
std::vector<std::string> differences(const CacheNote& before, const CacheNote& now) {
  std::vector<std::string> found;
  if (before.key.program != now.key.program) {
    found.push_back("the program (" + describeProgramChange(before, now) + ")");
  }
  if (before.key.options != now.key.options) {
    std::string changes = llvm::join(changedOptions(before.options, now.options), ", ");
    found.push_back(changes.empty() ? "the options" : "the options (" + changes + ")");
  }
  if (before.key.target != now.key.target) {
    // A processor's features are only worth their length if nothing else differs.
    StringRef was = StringRef(before.key.target).split(' ').first;
    StringRef is = StringRef(now.key.target).split(' ').first;
    if (was == is) std::tie(was, is) = std::pair(before.key.target.c_str(), now.key.target.c_str());
    found.push_back("the target (" + describeChange("it", was, is) + ")");
  }
  if (before.key.compiler != now.key.compiler) found.emplace_back("the compiler's build");
  return found;
}

auto distance(const CacheNote& a, const CacheNote& b) {
  return std::tuple(a.model != b.model, differences(a, b).size(), a.key.program != b.key.program,
                    changedOptions(a.options, b.options).size(), a.inputs != b.inputs);
}

std::string compareWithNearest(const CacheNote& wanted, const Cache& cache) {
  std::optional<CacheNote> nearest;
  for (const Cache::Listing& entry : cache.list(kMostEntriesCompared)) {
    std::optional<CacheNote> note = CacheNote::parse(entry.note);
    if (note && (!nearest || distance(*note, wanted) < distance(*nearest, wanted))) nearest = note;
  }
  if (!nearest) return "the cache was empty";
  std::vector<std::string> found = differences(*nearest, wanted);
  // Only `cpu` and the level that this processor is at give one target two names.
  if (found.empty()) found.emplace_back("the target's name");
  return "the nearest entry differs in " + llvm::join(found, " and in ");
}

/// Entries for other processors, or by other builds of the compiler, have the same digest.
bool holds(const Cache& cache, const Cache::Listing& entry, const artifact::ArtifactT& wanted) {
  auto stored = artifact::parse(cache.peek(entry).value_or(""));
  if (!stored.ok()) return false;
  (*stored)->locations = wanted.locations;  // As a hit does.
  return artifact::serialize(**stored) == artifact::serialize(wanted);
}

}  // namespace

CacheNote CacheNote::ofMiss(Cache::Miss miss, const Cache& cache, const CacheKey& key,
                            ModuleOp module, const PipelineOptions& options) {
  CacheNote note;
  note.key = key;
  note.options = chosenValuesOf(options);
  for (std::string& value : llvm::make_second_range(note.options)) value = json::fixUTF8(value);
  describeProgram(module, note);
  note.missReason = miss == Cache::Miss::kAbsent    ? compareWithNearest(note, cache)
                    : miss == Cache::Miss::kDamaged ? "its entry was damaged"
                                                    : "the cache could not be used";
  return note;
}

std::optional<CacheNote> CacheNote::parse(StringRef line) {
  std::optional<json::Value> value = llvm::expectedToStdOptional(json::parse(line));
  if (!value) return std::nullopt;
  json::Path::Root root;
  json::ObjectMapper fields(*value, root);
  CacheNote note;
  bool isWhole = fields && fields.map("program", note.key.program) &&
                 fields.map("options", note.key.options) && fields.map("target", note.key.target) &&
                 fields.map("compiler", note.key.compiler) &&
                 fields.map("digest", note.key.digest) && fields.map("source", note.source) &&
                 fields.map("inputs", note.inputs) && fields.map("model", note.model) &&
                 fields.map("chosen", note.options) && fields.map("miss_reason", note.missReason);
  return isWhole ? std::optional(std::move(note)) : std::nullopt;
}

std::string CacheNote::toLine() const {
  json::Object chosen;
  for (const auto& [name, value] : options) chosen[name] = value;
  json::Value fields = json::Object{
      {"program", key.program},    {"options", key.options}, {"target", key.target},
      {"compiler", key.compiler},  {"digest", key.digest},   {"source", source},
      {"inputs", inputs},          {"model", model},         {"chosen", std::move(chosen)},
      {"miss_reason", missReason},
  };
  return formatv("{0}", fields);
}

std::optional<std::string> findMissReason(const Cache& cache, const artifact::ArtifactT& artifact) {
  for (const Cache::Listing& entry : cache.list()) {
    std::optional<CacheNote> note = CacheNote::parse(entry.note);
    if (note && note->key.digest == artifact.digest && holds(cache, entry, artifact)) {
      return note->missReason;
    }
  }
  return std::nullopt;
}

}  // namespace stepc
