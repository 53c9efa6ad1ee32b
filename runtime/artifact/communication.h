// One form for all the commands that involve other ranks.

#ifndef STEPC_RUNTIME_ARTIFACT_COMMUNICATION_H_
#define STEPC_RUNTIME_ARTIFACT_COMMUNICATION_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/stage.h"

namespace stepc::artifact {

/// The actions that start a collective or a message.
template <typename Kind>
concept Communicating = requires(Kind action) {
  action.axis;
  action.completion;
};

/// One run of a Communicating action. The schema describes the fields.
struct Communication {
  Action kind = Action::NONE;
  ElementType type = ElementType::F32;
  Reduction reduction = Reduction::Sum;
  int axis = 0;
  /// Only for a message.
  int peer = -1;
  /// With the slot added.
  int completion = 0;
  /// It has one of these two. `count` is then the buffer's, or the sum of the parts'.
  const Address* buffer = nullptr;
  std::span<const Part> parts;
  int64_t count = 0;
  Task task;
  int location = -1;

  bool isMessage() const { return kind == Action::Send || kind == Action::Receive; }
};

/// In the order in which a step starts them.
std::vector<Communication> communicationsOf(const Stage& stage);

/// Such as "allreduce sum of 8 x f32 over axis 'data'" or "send of 8 x f32 to stage 1".
std::string describe(const Communication& communication, const ArtifactT& artifact);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_COMMUNICATION_H_
