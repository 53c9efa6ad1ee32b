// The part of an artifact that the ranks of one stage run and hold.

#ifndef STEPC_RUNTIME_ARTIFACT_STAGE_H_
#define STEPC_RUNTIME_ARTIFACT_STAGE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

int stageCount(const ArtifactT& artifact);
int stageOf(const ArtifactT& artifact, int rank);
bool isHeldBy(const StateT& state, int stage);

template <typename Kind>
struct Scheduled {
  const Kind& action;
  const Task& task;
  int location;
};

/// A step that is no pipeline has the one stage 0. The artifact outlives this.
class Stage {
 public:
  Stage(const ArtifactT& artifact, int index);

  const ArtifactT& artifact() const { return artifact_; }
  int index() const { return index_; }
  /// In the order in which a step runs them.
  std::span<const Task> tasks() const { return tasks_; }
  int64_t arenaBytes() const;

  bool holds(const StateT& state) const { return isHeldBy(state, index_); }
  /// What one rank holds of a state: nothing, a piece or the whole.
  int64_t bytesOf(const StateT& state) const;

  /// Calls `visitor(command, task)` for each command that a step runs, in order.
  template <typename Visitor>
  void forEachCommand(const Visitor& visitor) const {
    for (const Task& task : tasks_) {
      for (const auto& command : artifact_.programs[task.program()]->commands) {
        visitor(*command, task);
      }
    }
  }

  /// Those of one kind, such as LaunchT.
  template <typename Kind>
  std::vector<Scheduled<Kind>> scheduled() const {
    std::vector<Scheduled<Kind>> found;
    forEachCommand([&](const CommandT& command, const Task& task) {
      if (command.action.type != ActionUnionTraits<Kind>::enum_value) return;
      found.push_back({*static_cast<const Kind*>(command.action.value), task, command.location});
    });
    return found;
  }

 private:
  const ArtifactT& artifact_;
  int index_;
  std::vector<Task> tasks_;
};

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_STAGE_H_
