#include "tools/run/batches.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc::run {

absl::StatusOr<Batches::Source> Batches::sourceFor(const artifact::TensorT& input,
                                                   const StoredTensor& stored, int ranks,
                                                   std::vector<std::string>& warnings) {
  auto refuse = [&](const auto&... reason) {
    return invalidArgument("input '", input.name, "' is ", artifact::typeAndShape(input),
                           ", but the data has ", stored.typeAndShape(), reason...);
  };
  if (stored.dtype != dtypeOf(input)) return refuse();
  std::span<const int64_t> wanted = input.shape, given = stored.shape;
  auto bytes = static_cast<size_t>(artifact::byteSize(input));

  if (wanted.empty()) {
    if (stored.bytes.size() == bytes) return Source{stored.bytes, 0, 0, 0};
    if (given.size() == 1 && given[0] > 0) return Source{stored.bytes, given[0], bytes, 0};
    return refuse("; a scalar takes one value, or one for each step");
  }
  if (bytes == 0) return Source{stored.bytes, 0, 0, 0};

  int64_t rows = wanted[0] * ranks;
  std::span<const int64_t> rest = wanted.subspan(1);
  bool flat = given.size() == wanted.size();
  bool stacked = given.size() == wanted.size() + 1 && given[1] == rows;
  if ((!flat && !stacked) || !std::ranges::equal(given.last(rest.size()), rest)) {
    std::string tail;
    for (int64_t extent : rest) absl::StrAppend(&tail, ", ", extent);
    return refuse("; it must be [steps * ", rows, tail, "] or [steps, ", rows, tail, "]");
  }
  int64_t steps = flat ? given[0] / rows : given[0];
  if (steps == 0) return refuse("; one step takes ", rows, " rows, over all the ranks");
  if (flat && given[0] % rows != 0) {
    warnings.push_back(absl::StrCat("the last ", given[0] % rows, " rows of '", input.name,
                                    "' do not fill a step, and are left out"));
  }
  return Source{stored.bytes, steps, bytes * ranks, bytes};
}

absl::StatusOr<Batches> Batches::open(const std::string& path, const TensorSet& inputs, int ranks,
                                      std::vector<std::string>& warnings) {
  Batches batches;
  if (!path.empty()) {
    STEPC_ASSIGN_OR_RETURN(batches.file_, SafetensorsFile::open(path));
    inputs.warnOfStrangers(batches.file_.tensors, path, warnings);
  }
  std::vector<std::string_view> missing;
  const artifact::TensorT* counted = nullptr;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const artifact::TensorT& input = inputs.tensor(i);
    auto found = batches.file_.tensors.find(input.name);
    if (found == batches.file_.tensors.end()) {
      missing.push_back(input.name);
      continue;
    }
    STEPC_ASSIGN_OR_RETURN(Source source, sourceFor(input, found->second, ranks, warnings));
    batches.sources_.push_back(source);
    if (source.steps == 0) continue;
    if (counted && source.steps != batches.steps_) {
      return invalidArgument("the data has ", batches.steps_, " steps of '", counted->name,
                             "' but ", source.steps, " of '", input.name, "'");
    }
    counted = &input;
    batches.steps_ = source.steps;
  }
  if (missing.empty()) return batches;
  return invalidArgument("there is no data for input ", quoteNames(missing),
                         path.empty() ? "; give a safetensors file that has it with --data"
                                      : absl::StrCat(" in '", path, "'"));
}

void Batches::copyTo(TensorSet& inputs, int64_t step, int rank) {
  constexpr size_t kResidentBytes = 1 << 20;
  for (size_t i = 0; i < sources_.size(); ++i) {
    const Source& source = sources_[i];
    size_t offset = step % steps_ * source.stepStride + rank * source.rankStride;
    inputs.assign(i, source.bytes.substr(offset, inputs.buffers()[i].bytes));
    bytesSinceEviction_ += source.stepStride;
  }
  if (bytesSinceEviction_ < kResidentBytes) return;
  file_.evict();
  bytesSinceEviction_ = 0;
}

}  // namespace stepc::run
