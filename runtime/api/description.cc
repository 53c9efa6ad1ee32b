#include "runtime/api/description.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "nlohmann/json.hpp"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

using Json = nlohmann::ordered_json;

Json toJson(const artifact::TensorT& tensor) {
  return {{"name", tensor.name}, {"type", artifact::typeName(tensor)}, {"shape", tensor.shape}};
}

Json toJson(const artifact::StateT& state, int stageCount) {
  Json json = toJson(*state.tensor);
  json["kind"] = absl::AsciiStrToLower(EnumNameStateKind(state.kind));
  json["written"] = state.written;
  json["initialized"] = state.initializer.type != artifact::Initializer::NONE;
  json["stages"] = state.stages;
  for (int stage = 0; state.stages.empty() && stage < stageCount; ++stage) {
    json["stages"].push_back(stage);
  }
  json["sharded"] = state.sharded;
  return json;
}

Json toJson(const artifact::MeshAxisT& axis) { return {{"name", axis.name}, {"size", axis.size}}; }

Json toArray(const auto& table, const auto&... context) {
  Json array = Json::array();
  for (const auto& entry : table) array.push_back(toJson(*entry, context...));
  return array;
}

stepc_tensor_info infoOf(const artifact::TensorT& tensor, bool isInitialized = false) {
  return {.struct_size = sizeof(stepc_tensor_info),
          .name = tensor.name.c_str(),
          .type = static_cast<int32_t>(tensor.type),
          .is_unsigned = tensor.is_unsigned,
          .shape = tensor.shape.data(),
          .dimensions = tensor.shape.size(),
          .bytes = static_cast<size_t>(artifact::byteSize(tensor)),
          .is_initialized = isInitialized};
}

}  // namespace

std::string describe(const artifact::ArtifactT& artifact) {
  Json report = Json::parse(artifact.report, nullptr, /*allow_exceptions=*/false);
  Json json = {{"target", artifact.target->name},
               {"stages", artifact::stageCount(artifact)},
               {"states", toArray(artifact.states, artifact::stageCount(artifact))},
               {"inputs", toArray(artifact.inputs)},
               {"results", toArray(artifact.results)},
               {"mesh", toArray(artifact.mesh)},
               {"report", report.is_object() ? std::move(report) : Json::object()}};
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

size_t tensorCount(const artifact::ArtifactT& artifact, int32_t role) {
  if (role == STEPC_STATE) return artifact.states.size();
  if (role == STEPC_INPUT) return artifact.inputs.size();
  return role == STEPC_RESULT ? artifact.results.size() : 0;
}

absl::StatusOr<stepc_tensor_info> describeTensor(const artifact::ArtifactT& artifact, int32_t role,
                                                 size_t index) {
  if (size_t count = tensorCount(artifact, role); index >= count) {
    return invalidArgument("there is no tensor ", index, " among the ", count, " of role ", role);
  }
  if (role == STEPC_INPUT) return infoOf(*artifact.inputs[index]);
  if (role == STEPC_RESULT) return infoOf(*artifact.results[index]);
  const artifact::StateT& state = *artifact.states[index];
  return infoOf(*state.tensor, state.initializer.type != artifact::Initializer::NONE);
}

}  // namespace stepc
