#include "runtime/executor/agreement.h"

#include <xxhash.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

using artifact::ArtifactT;

std::string meshOf(const ArtifactT& artifact) {
  std::string text;
  for (const auto& axis : artifact.mesh) absl::StrAppend(&text, axis->name, "=", axis->size, "\n");
  return text;
}

std::string statesOf(const ArtifactT& artifact) {
  std::string text;
  for (const auto& state : artifact.states) {
    const artifact::TensorT& tensor = *state->tensor;
    absl::StrAppend(&text, tensor.name, " ", EnumNameStateKind(state->kind), " ",
                    artifact::typeAndShape(tensor.type, tensor.shape), " ",
                    absl::StrJoin(state->stages, ","), state->sharded ? " sharded\n" : "\n");
  }
  return text;
}

std::string collectivesOf(const ArtifactT& artifact) {
  std::string text;
  for (int stage = 0; stage < artifact::stageCount(artifact); ++stage) {
    for (const auto& communication : artifact::communicationsOf({artifact, stage})) {
      absl::StrAppend(&text, stage, ": ", artifact::describe(communication, artifact));
      for (const artifact::Part& part : communication.parts) {
        absl::StrAppend(&text, " ", part.count(), "@", communication.completion);
      }
      text += '\n';
    }
  }
  return text;
}

std::string digestOf(const ArtifactT& artifact) { return artifact.digest; }

struct Aspect {
  std::string (*describe)(const ArtifactT&);
  std::string_view name;
};

constexpr Aspect kAspects[] = {
    {meshOf, "their mesh"},
    {statesOf, "the names, types or shapes of their state"},
    {collectivesOf, "the order or sizes of their collectives"},
    {digestOf, "what they were compiled from"},
};

}  // namespace

absl::Status checkRanksAgree(const ArtifactT& artifact, const absl::Status& setUp,
                             Communicator& communicator, Seconds timeout) {
  // The maxima of a hash and of its complement are complements only if all the hashes are equal.
  std::vector<int64_t> own;
  for (const Aspect& aspect : kAspects) {
    std::string text = aspect.describe(artifact);
    auto hash = static_cast<int64_t>(XXH3_64bits(text.data(), text.size()));
    own.insert(own.end(), {hash, ~hash});
  }
  own.push_back(setUp.ok() ? -1 : communicator.rank());

  absl::StatusOr<std::vector<int64_t>> all = communicator.maximum(own, timeout);
  if (!all.ok()) {
    STEPC_RETURN_IF_ERROR(setUp);
    return withContext(all.status(), "the allreduce that compares the ranks' steps failed");
  }
  std::vector<std::string_view> differences;
  for (size_t i = 0; i < std::size(kAspects); ++i) {
    if ((*all)[2 * i] != ~(*all)[2 * i + 1]) differences.push_back(kAspects[i].name);
  }
  if (!differences.empty()) {
    return failedPrecondition("the ranks have different steps: they disagree on ",
                              absl::StrJoin(differences, ", and on "),
                              "; give them all the same program, options and link profile");
  }
  if (!setUp.ok() || all->back() < 0) return setUp;
  return failedPrecondition("rank ", all->back(), " could not set the step up");
}

}  // namespace stepc
