#include "runtime/artifact/stage.h"

#include <algorithm>

#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"

namespace stepc::artifact {

int stageCount(const ArtifactT& artifact) {
  return std::max(static_cast<int>(artifact.stage_arena_bytes.size()), 1);
}

int stageOf(const ArtifactT& artifact, int rank) {
  return stageCount(artifact) > 1 ? coordinateOf(artifact, rank, kStageAxis).position : 0;
}

bool isHeldBy(const StateT& state, int stage) {
  return state.stages.empty() || std::ranges::binary_search(state.stages, stage);
}

Stage::Stage(const ArtifactT& artifact, int index) : artifact_(artifact), index_(index) {
  for (const Task& task : artifact.schedule) {
    if (artifact.programs[task.program()]->stage == index) tasks_.push_back(task);
  }
}

int64_t Stage::arenaBytes() const {
  const std::vector<int64_t>& arenas = artifact_.stage_arena_bytes;
  return arenas.empty() ? artifact_.arena_bytes : arenas[index_];
}

int64_t Stage::bytesOf(const StateT& state) const {
  if (!holds(state)) return 0;
  int pieces = state.sharded ? coordinateOf(artifact_, 0, kDataAxis).size : 1;
  return pieceOf(elementCount(*state.tensor), pieces, 0).size * elementBytes(state.tensor->type);
}

}  // namespace stepc::artifact
