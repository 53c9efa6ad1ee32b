#include "tools/cli/stored_data.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/format.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"
#include "tools/run/batches.h"
#include "tools/run/state.h"

namespace stepc::cli {

absl::Status StoredData::load(std::string_view artifactBytes,
                              llvm::ArrayRef<std::string> statePaths, const std::string& dataPath) {
  STEPC_ASSIGN_OR_RETURN(artifact_, artifact::parse(artifactBytes));
  for (const std::string& path : statePaths) STEPC_RETURN_IF_ERROR(loadStates(path));
  return dataPath.empty() ? absl::OkStatus() : loadFirstBatch(dataPath);
}

absl::Status StoredData::loadStates(const std::string& path) {
  STEPC_ASSIGN_OR_RETURN(run::SafetensorsFile file, run::SafetensorsFile::open(path));
  for (const auto& state : artifact_->states) {
    const artifact::TensorT& tensor = *state->tensor;
    auto found = file.tensors.extract(tensor.name);
    if (found.empty()) continue;
    const run::StoredTensor& stored = found.mapped();
    STEPC_RETURN_IF_ERROR(run::checkFits(tensor, stored, path));
    data_.states.push_back({tensor.name, {stored.bytes.data(), stored.bytes.size()}});
  }
  std::vector<std::string_view> strangers;
  llvm::append_range(strangers, llvm::make_first_range(file.tensors));
  if (!strangers.empty()) {
    warnings_.push_back(
        absl::StrCat("the step has no use for ", run::quoteNames(strangers), " in '", path, "'"));
  }
  stateFiles_.push_back(std::move(file));
  return absl::OkStatus();
}

absl::Status StoredData::loadFirstBatch(const std::string& path) {
  int dataRanks = artifact::coordinateOf(*artifact_, 0, artifact::kDataAxis).size;
  STEPC_ASSIGN_OR_RETURN(run::TensorSet form, run::TensorSet::allocate(artifact_->inputs));
  STEPC_ASSIGN_OR_RETURN(run::Batches batches,
                         run::Batches::open(path, form, dataRanks, warnings_));
  for (int rank = 0; rank < artifact::worldSize(*artifact_); ++rank) {
    // The interpreter takes the stages of a pipeline for one rank.
    if (artifact::coordinateOf(*artifact_, rank, artifact::kStageAxis).position != 0) continue;
    STEPC_ASSIGN_OR_RETURN(run::TensorSet share, run::TensorSet::allocate(artifact_->inputs));
    batches.copyTo(share, /*step=*/0,
                   artifact::coordinateOf(*artifact_, rank, artifact::kDataAxis).position);
    for (size_t i = 0; i < share.size(); ++i) {
      const Buffer& buffer = share.buffers()[i];
      data_.inputs.push_back(
          {share.tensor(i).name, {static_cast<const char*>(buffer.data), buffer.bytes}});
    }
    shares_.push_back(std::move(share));
  }
  return absl::OkStatus();
}

}  // namespace stepc::cli
