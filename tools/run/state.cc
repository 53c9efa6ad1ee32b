#include "tools/run/state.h"

#include <cstddef>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/device/initial_state.h"
#include "runtime/support/status.h"
#include "tools/run/safetensors.h"

namespace stepc::run {
namespace {

/// The elements that `rank` holds.
artifact::Piece pieceOn(const artifact::ArtifactT& artifact, const artifact::StateT& state,
                        int rank) {
  if (!artifact::isHeldBy(state, artifact::stageOf(artifact, rank))) return {};
  artifact::Coordinate own;
  if (state.sharded) own = artifact::coordinateOf(artifact, rank, artifact::kDataAxis);
  return artifact::pieceOf(artifact::elementCount(*state.tensor), own.size, own.position);
}

absl::StatusOr<TensorSet> allocateStates(const artifact::ArtifactT& artifact, const auto& bytesOf) {
  std::vector<const artifact::TensorT*> tensors;
  std::vector<int64_t> bytes;
  for (const auto& state : artifact.states) {
    tensors.push_back(state->tensor.get());
    bytes.push_back(bytesOf(*state));
  }
  return TensorSet::allocate(std::move(tensors), bytes);
}

absl::Status loadFile(const std::string& path, std::span<const artifact::Piece> pieces,
                      TensorSet& states, std::vector<bool>& loaded,
                      std::vector<std::string>& warnings) {
  STEPC_ASSIGN_OR_RETURN(SafetensorsFile file, SafetensorsFile::open(path));
  for (size_t i = 0; i < states.size(); ++i) {
    const artifact::TensorT& tensor = states.tensor(i);
    auto found = file.tensors.find(tensor.name);
    if (found == file.tensors.end()) continue;
    const StoredTensor& stored = found->second;
    STEPC_RETURN_IF_ERROR(checkFits(tensor, stored, path));
    int64_t width = artifact::elementBytes(tensor.type);
    states.assign(i, stored.bytes.substr(pieces[i].begin * width, pieces[i].count * width));
    file.evict();
    loaded[i] = true;
  }
  states.warnOfStrangers(file.tensors, path, warnings);
  return absl::OkStatus();
}

}  // namespace

absl::Status checkFits(const artifact::TensorT& state, const StoredTensor& stored,
                       std::string_view path) {
  if (stored.dtype == dtypeOf(state) && stored.shape == state.shape) return absl::OkStatus();
  return invalidArgument("state '", state.name, "' is ", artifact::typeAndShape(state), ", but '",
                         path, "' has ", stored.typeAndShape());
}

absl::StatusOr<TensorSet> loadState(const artifact::ArtifactT& artifact, int rank,
                                    std::span<const std::string> paths, uint64_t seed,
                                    std::vector<std::string>& warnings) {
  artifact::Stage stage(artifact, artifact::stageOf(artifact, rank));
  auto bytesOf = [&](const artifact::StateT& state) { return stage.bytesOf(state); };
  STEPC_ASSIGN_OR_RETURN(TensorSet states, allocateStates(artifact, bytesOf));
  std::vector<artifact::Piece> pieces;
  for (const auto& state : artifact.states) pieces.push_back(pieceOn(artifact, *state, rank));
  std::vector<bool> loaded(states.size());
  for (const std::string& path : paths) {
    STEPC_RETURN_IF_ERROR(loadFile(path, pieces, states, loaded, warnings));
  }

  std::vector<std::string_view> missing;
  for (size_t i = 0; i < states.size(); ++i) {
    if (loaded[i]) continue;
    if (!initializePiece(*artifact.states[i], seed, pieces[i], states.buffers()[i].data).ok()) {
      missing.push_back(states.tensor(i).name);
    }
  }
  if (missing.empty()) return states;
  return invalidArgument("there is no first value for state ", quoteNames(missing),
                         "; give a safetensors file that has it with --state");
}

absl::StatusOr<TensorSet> gatherState(const artifact::ArtifactT& artifact, Executor& executor,
                                      Job& job, bool wanted) {
  auto isElsewhere = [&](const artifact::StateT& state) {
    return pieceOn(artifact, state, 0).count < artifact::elementCount(*state.tensor);
  };
  absl::StatusOr<TensorSet> gathered = allocateStates(artifact, [&](const artifact::StateT& state) {
    return wanted && job.rank() == 0 && isElsewhere(state) ? artifact::byteSize(*state.tensor) : 0;
  });
  STEPC_RETURN_IF_ERROR(job.settle(gathered.status()));
  for (size_t i = 0; i < artifact.states.size(); ++i) {
    if (!isElsewhere(*artifact.states[i])) continue;
    const Buffer& whole = gathered->buffers()[i];
    if (absl::Status status = executor.gatherState(i, whole.bytes > 0 ? whole : Buffer{});
        !status.ok()) {
      gathered->abandon();
      return status;
    }
  }
  return gathered;
}

}  // namespace stepc::run
