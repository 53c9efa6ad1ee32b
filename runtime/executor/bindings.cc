#include "runtime/executor/bindings.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc {

std::string Bindings::Slot::name() const { return absl::StrCat(role, " '", tensor->name, "'"); }

std::string Bindings::Slot::need() const {
  std::string type = artifact::typeAndShape(*tensor);
  if (std::cmp_equal(bytes, artifact::byteSize(*tensor))) {
    return absl::StrCat(type, ", or ", bytes, " bytes");
  }
  if (bytes == 0) return "held by other stages";
  return absl::StrCat(type, ", of which this rank holds a piece of ", bytes, " bytes");
}

Bindings::Bindings(const artifact::Stage& stage) {
  const artifact::ArtifactT& artifact = stage.artifact();
  auto slot = [](const artifact::TensorT& tensor, std::string_view role, bool written) {
    return Slot{&tensor, role, static_cast<size_t>(artifact::byteSize(tensor)),
                static_cast<size_t>(artifact::elementBytes(tensor.type)), written};
  };
  for (const auto& state : artifact.states) {
    stateSlots_.push_back(slot(*state->tensor, "state", state->written));
    stateSlots_.back().bytes = stage.bytesOf(*state);
  }
  for (const auto& input : artifact.inputs) inputSlots_.push_back(slot(*input, "input", false));
  for (const auto& result : artifact.results) resultSlots_.push_back(slot(*result, "result", true));

  size_t all = stateSlots_.size() + inputSlots_.size() + resultSlots_.size();
  states_.reserve(stateSlots_.size());
  for (auto* extents : {&stateExtents_, &incoming_, &merged_}) extents->reserve(all);
}

absl::Status Bindings::bindStates(std::span<const Buffer> states, DeviceStep& step) {
  incoming_.clear();
  STEPC_RETURN_IF_ERROR(admit(stateSlots_, states, "state"));
  std::sort(incoming_.begin(), incoming_.end());
  STEPC_RETURN_IF_ERROR(checkOverlaps(incoming_));
  STEPC_RETURN_IF_ERROR(step.bindStates(states));
  stateExtents_.swap(incoming_);
  states_.assign(states.begin(), states.end());
  return absl::OkStatus();
}

absl::StatusOr<std::span<const Buffer>> Bindings::states() const {
  if (states_.size() != stateSlots_.size()) return failedPrecondition("the state is not bound yet");
  return states_;
}

absl::StatusOr<StepBuffers> Bindings::bindStep(std::span<const Buffer> inputs,
                                               std::span<const Buffer> results) {
  STEPC_RETURN_IF_ERROR(states().status());
  incoming_.clear();
  STEPC_RETURN_IF_ERROR(admit(inputSlots_, inputs, "input"));
  STEPC_RETURN_IF_ERROR(admit(resultSlots_, results, "result"));
  std::sort(incoming_.begin(), incoming_.end());
  merged_.clear();
  std::merge(stateExtents_.begin(), stateExtents_.end(), incoming_.begin(), incoming_.end(),
             std::back_inserter(merged_));
  STEPC_RETURN_IF_ERROR(checkOverlaps(merged_));
  return StepBuffers{states_, inputs, results};
}

absl::Status Bindings::admit(std::span<const Slot> slots, std::span<const Buffer> buffers,
                             std::string_view role) {
  if (buffers.size() != slots.size()) {
    return invalidArgument("the step has ", slots.size(), " ", role, slots.size() == 1 ? "" : "s",
                           " but was given ", buffers.size());
  }
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    auto address = reinterpret_cast<uintptr_t>(buffers[i].data);
    if (buffers[i].bytes != slot.bytes) {
      return invalidArgument(slot.name(), " is ", slot.need(), ", but was given ",
                             buffers[i].bytes);
    }
    if (slot.bytes == 0) continue;
    if (address == 0) return invalidArgument(slot.name(), " is null");
    if (address % slot.alignment != 0) {
      return invalidArgument(slot.name(), " is not aligned to ", slot.alignment, " bytes");
    }
    incoming_.push_back({address, &slot});
  }
  return absl::OkStatus();
}

absl::Status Bindings::checkOverlaps(std::span<const Extent> sorted) {
  // Of the extents so far, and of the written ones, the one that reaches furthest.
  const Extent* furthest = nullptr;
  const Extent* furthestWritten = nullptr;
  for (const Extent& extent : sorted) {
    const Extent* rival = extent.slot->written ? furthest : furthestWritten;
    if (rival && extent.begin < rival->end()) {
      const Slot& written = *(extent.slot->written ? extent.slot : rival->slot);
      const Slot& other = *(extent.slot->written ? rival->slot : extent.slot);
      return invalidArgument(written.name(), ", which the step writes, shares memory with ",
                             other.name());
    }
    if (!furthest || extent.end() > furthest->end()) furthest = &extent;
    if (extent.slot->written) furthestWritten = &extent;
  }
  return absl::OkStatus();
}

}  // namespace stepc
