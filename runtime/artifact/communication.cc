#include "runtime/artifact/communication.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/tensors.h"

namespace stepc::artifact {
namespace {

template <Communicating Kind>
Communication communicationOf(const Kind& action, const Task& task, int location) {
  Communication result;
  result.kind = ActionUnionTraits<Kind>::enum_value;
  result.type = action.type;
  result.axis = action.axis;
  result.completion = static_cast<int>(completionIn(task, action));
  result.task = task;
  result.location = location;
  if constexpr (requires { action.reduction; }) result.reduction = action.reduction;
  if constexpr (requires { action.peer; }) result.peer = action.peer;
  if constexpr (requires { action.parts; }) {
    result.parts = action.parts;
    for (const Part& part : action.parts) result.count += part.count();
  } else {
    result.buffer = action.buffer.get();
    result.count = action.count;
  }
  return result;
}

}  // namespace

std::vector<Communication> communicationsOf(const Stage& stage) {
  std::vector<Communication> found;
  stage.forEachCommand([&](const CommandT& command, const Task& task) {
    visit(command.action, [&]<typename Kind>(const Kind& action) {
      if constexpr (Communicating<Kind>) {
        found.push_back(communicationOf(action, task, command.location));
      }
    });
  });
  return found;
}

std::string describe(const Communication& communication, const ArtifactT& artifact) {
  std::string data = absl::StrCat(" of ", communication.count, " x ", typeName(communication.type));
  std::string reduction = absl::AsciiStrToLower(EnumNameReduction(communication.reduction));
  std::string axis = absl::StrCat(" over axis '", artifact.mesh[communication.axis]->name, "'");
  switch (communication.kind) {
    case Action::Send:
      return absl::StrCat("send", data, " to stage ", communication.peer);
    case Action::Receive:
      return absl::StrCat("receive", data, " from stage ", communication.peer);
    case Action::ReduceScatter:
      return absl::StrCat("reduce-scatter ", reduction, data, axis);
    case Action::AllGather:
      return absl::StrCat("all-gather", data, axis);
    default:
      return absl::StrCat("allreduce ", reduction, data, axis);
  }
}

}  // namespace stepc::artifact
