#include "compiler/report/page_data.h"

#include <algorithm>
#include <string>
#include <type_traits>
#include <utility>

#include "passes/cost/link_profile.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"

namespace stepc {

using llvm::StringRef;
namespace json = llvm::json;

namespace {

/// Of one stage. A browser draws this many with ease.
constexpr size_t kMostCommandRuns = 200'000;

/// Times commands as the report's prediction does.
class CostModel {
 public:
  CostModel(const json::Object& report, const artifact::ArtifactT& artifact)
      : artifact_(artifact), link_(shippedLinkProfiles().front()) {
    const json::Object* prediction = report.getObject("prediction");
    if (prediction == nullptr) return;
    dataRanks_ = prediction->getInteger("ranks");
    // Anything but JSON would be taken for the name of a file.
    StringRef profile = prediction->getString("profile").value_or("");
    if (!profile.starts_with("{")) return;
    link_ = llvm::expectedToStdOptional(LinkProfile::load(profile)).value_or(link_);
  }

  template <typename Action>
  double seconds(const artifact::CommandT& command, const Action&) const {
    double weight = std::is_same_v<Action, artifact::LaunchT> ? kFlopsPerAddition : 1;
    return link_.computeSeconds({weight * command.flops, command.bytes});
  }

  double seconds(const artifact::CommandT&, const artifact::WaitT&) const { return 0; }

  template <artifact::Communicating Action>
  double seconds(const artifact::CommandT&, const Action& action) const {
    int64_t count = 0;
    if constexpr (requires { action.parts; }) {
      for (const artifact::Part& part : action.parts) count += part.count();
    } else {
      count = action.count;
    }
    // Any other transfer is half of an allreduce.
    int64_t bytes = count * artifact::elementBytes(action.type);
    if (!std::is_same_v<Action, artifact::AllreduceT>) bytes /= 2;
    const artifact::MeshAxisT& axis = *artifact_.mesh[action.axis];
    int64_t ranks = axis.name == artifact::kDataAxis ? dataRanks_.value_or(axis.size) : axis.size;
    return link_.allreduceSeconds(bytes, std::max<int64_t>(ranks, 1));
  }

 private:
  const artifact::ArtifactT& artifact_;
  LinkProfile link_;
  std::optional<int64_t> dataRanks_;
};

json::Object describeCommand(const artifact::CommandT& command, const artifact::ArtifactT& artifact,
                             const CostModel& costs) {
  json::Object fields{
      {"kind", StringRef(artifact::EnumNameAction(command.action.type)).lower()},
      {"name", json::fixUTF8(command.label)},
      {"source", command.location < 0 ? "" : json::fixUTF8(artifact.locations[command.location])},
      {"bytes", command.bytes},
  };
  artifact::visit(command.action, [&](const auto& action) {
    fields["seconds"] = costs.seconds(command, action);
    if constexpr (requires { action.completion; }) fields["completion"] = action.completion;
    if constexpr (requires { action.peer; }) fields["peer"] = action.peer;
    if constexpr (requires { action.per_slot; }) fields["per_slot"] = action.per_slot;
  });
  return fields;
}

json::Object describeTasks(const artifact::Stage& stage) {
  json::Array tasks;
  size_t runs = 0;
  for (const artifact::Task& task : stage.tasks()) {
    if (runs >= kMostCommandRuns) break;
    runs += stage.artifact().programs[task.program()]->commands.size() + 1;
    tasks.push_back(json::Array{task.program(), task.micro_batch(), task.slot()});
  }
  bool isCut = tasks.size() < stage.tasks().size();
  return json::Object{{"tasks", std::move(tasks)}, {"is_cut", isCut}};
}

json::Object describeState(const artifact::StateT& state) {
  return json::Object{
      {"name", json::fixUTF8(state.tensor->name)},
      {"kind", StringRef(artifact::EnumNameStateKind(state.kind)).lower()},
      {"type", artifact::typeAndShape(state.tensor->type, state.tensor->shape)},
      {"bytes", artifact::byteSize(*state.tensor)},
  };
}

}  // namespace

json::Value pageData(const json::Object& report, const artifact::ArtifactT& artifact) {
  CostModel costs(report, artifact);
  json::Array programs;
  for (const auto& program : artifact.programs) {
    json::Array commands;
    for (const auto& command : program->commands) {
      commands.push_back(describeCommand(*command, artifact, costs));
    }
    programs.push_back(std::move(commands));
  }
  json::Array stages;
  for (int index = 0; index < artifact::stageCount(artifact); ++index) {
    stages.push_back(describeTasks({artifact, index}));
  }
  json::Array states;
  for (const auto& state : artifact.states) states.push_back(describeState(*state));
  return json::Object{{"report", json::Object(report)},
                      {"programs", std::move(programs)},
                      {"stages", std::move(stages)},
                      {"states", std::move(states)}};
}

}  // namespace stepc
