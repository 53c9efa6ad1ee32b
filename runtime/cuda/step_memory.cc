#include "runtime/cuda/step_memory.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/tensors.h"
#include "runtime/collectives/collective_stream.h"

namespace stepc::cuda {
namespace {

using artifact::byteSize;
using artifact::Space;

constexpr size_t kAlignment = 256;
constexpr size_t kSmallAlignment = StepMemory::kStateAlignment;
constexpr int64_t kLargestHostSetting = 64;

std::vector<artifact::Scheduled<artifact::LaunchT>> launchesWithTables(
    const artifact::Stage& stage) {
  std::vector<artifact::Scheduled<artifact::LaunchT>> launches;
  for (const auto& launch : stage.scheduled<artifact::LaunchT>()) {
    if (stage.artifact().kernels[launch.action.kernel]->operands_in_table)
      launches.push_back(launch);
  }
  return launches;
}

}  // namespace

StepMemory::StepMemory(CudaContext& context, const artifact::Stage& stage)
    : context_(context),
      stage_(stage),
      artifact_(stage.artifact()),
      arena_(context.arena()),
      workspace_(context.workspace()),
      own_(context, &Holdings::step_bytes) {
  const artifact::ArtifactT& artifact = artifact_;
  place(artifact.constants.size(), kAlignment);
  axesOffset_ = place(artifact.mesh.size() * kSmallAlignment, kSmallAlignment);
  for (const auto& state : artifact.states) {
    std::optional<size_t>& offset = settingOffsets_.emplace_back();
    int64_t bytes = stage.bytesOf(*state);
    if (state->kind == artifact::StateKind::Setting && bytes <= kLargestHostSetting) {
      offset = place(bytes, kSmallAlignment);
    }
  }
  initializedBytes_ = place(0, kSmallAlignment);
  auto isScaled = [](const auto& product) { return product.action.lhs_scale != nullptr; };
  if (std::ranges::any_of(stage.scheduled<artifact::MatmulT>(), isScaled)) {
    spareScalesOffset_ = place(2 * kScaleAlignment, kScaleAlignment);
  }
  for (const auto& launch : launchesWithTables(stage)) {
    size_t bytes = launch.action.operands.size() * sizeof(CUdeviceptr);
    tableOffsets_.push_back(place(bytes, kSmallAlignment));
  }
  for (const auto& input : artifact.inputs) {
    inputOffsets_.push_back(place(byteSize(*input), kAlignment));
  }
  for (const auto& result : artifact.results) {
    resultOffsets_.push_back(place(byteSize(*result), kAlignment));
  }
}

size_t StepMemory::place(size_t bytes, size_t alignment) {
  size_t offset = (ownBytes_ + alignment - 1) / alignment * alignment;
  // No GPU has this much, and the sum cannot wrap.
  ownBytes_ = std::min<size_t>(offset + bytes, PTRDIFF_MAX / 2);
  return offset;
}

void StepMemory::needWorkspace(size_t bytes) { workspaceBytes_ = std::max(workspaceBytes_, bytes); }

absl::Status StepMemory::reserveShared() {
  STEPC_RETURN_IF_ERROR(arena_->reserve(stage_.arenaBytes()));
  return workspace_->reserve(workspaceBytes_);
}

absl::Status StepMemory::allocate(int rank) {
  STEPC_RETURN_IF_ERROR(reserveShared());
  STEPC_RETURN_IF_ERROR(own_.reserve(ownBytes_));
  auto bufferAt = [&](size_t offset, const artifact::TensorT& tensor) {
    return Buffer{devicePointer(own_.address() + offset), static_cast<size_t>(byteSize(tensor))};
  };
  for (size_t i = 0; i < inputOffsets_.size(); ++i) {
    inputs_.push_back(bufferAt(inputOffsets_[i], *artifact_.inputs[i]));
  }
  for (size_t i = 0; i < resultOffsets_.size(); ++i) {
    results_.push_back(bufferAt(resultOffsets_[i], *artifact_.results[i]));
  }

  std::vector<uint8_t> image = artifact_.constants;
  image.resize(initializedBytes_);
  size_t offset = axesOffset_;
  for (int64_t index : meshPosition(artifact_, rank)) {
    std::memcpy(&image[offset], &index, sizeof index);
    offset += kSmallAlignment;
  }
  return context_.upload(devicePointer(own_.address()), image.data(), image.size());
}

std::string StepMemory::describePlan() const {
  size_t state = 0;
  for (const auto& each : artifact_.states) state += stage_.bytesOf(*each);
  return absl::StrCat("Beside ", formatBytes(state), " of state, the step needs ",
                      formatBytes(stage_.arenaBytes() + workspaceBytes_ + ownBytes_),
                      ": an arena of ", formatBytes(stage_.arenaBytes()), ", a workspace of ",
                      formatBytes(workspaceBytes_), ", and ", formatBytes(ownBytes_),
                      " of inputs, results and constants");
}

CUdeviceptr StepMemory::settingPlace(size_t state) const {
  return settingOffsets_[state] ? own_.address() + *settingOffsets_[state] : 0;
}

absl::StatusOr<bool> StepMemory::bind(std::span<const CUdeviceptr> states) {
  // Another step may have lost them in trying to grow them.
  STEPC_RETURN_IF_ERROR(reserveShared());
  CUdeviceptr arena = stage_.arenaBytes() > 0 ? arena_->address() : 0;
  CUdeviceptr workspace = workspaceBytes_ > 0 ? workspace_->address() : 0;
  if (bound_ && arena == boundArena_ && workspace == boundWorkspace_ &&
      std::ranges::equal(states, boundStates_)) {
    return false;
  }
  bound_ = false;
  boundStates_.assign(states.begin(), states.end());
  boundArena_ = arena;
  boundWorkspace_ = workspace;
  STEPC_RETURN_IF_ERROR(writeTables());
  return bound_ = true;
}

absl::Status StepMemory::writeTables() {
  if (tableOffsets_.empty()) return absl::OkStatus();
  std::vector<CUdeviceptr> words;
  size_t next = 0;
  for (const auto& [launch, task, location] : launchesWithTables(stage_)) {
    words.resize((tableOffsets_[next++] - tableOffsets_.front()) / sizeof(CUdeviceptr));
    for (const artifact::Address& operand : launch.operands) {
      words.push_back(resolve(operand, task));
    }
  }
  return context_.upload(devicePointer(table(0)), words.data(), std::span(words).size_bytes());
}

uint32_t StepMemory::alignmentOf(const artifact::Address& address) {
  bool small = address.space() == Space::State || address.space() == Space::AxisIndex;
  uint64_t bits = (small ? kSmallAlignment : kAlignment) | address.offset() |
                  address.micro_batch_stride() | address.slot_stride();
  return bits & -bits;
}

CUdeviceptr StepMemory::resolve(const artifact::Address& address,
                                const artifact::Task& task) const {
  auto start = [&]() -> CUdeviceptr {
    switch (address.space()) {
      case Space::Arena:
        return boundArena_;
      case Space::State:
        return boundStates_[address.index()];
      case Space::Input:
        return deviceAddress(inputs_[address.index()].data);
      case Space::Result:
        return deviceAddress(results_[address.index()].data);
      case Space::Constants:
        return own_.address();
      case Space::AxisIndex:
        return own_.address() + axesOffset_ + address.index() * kSmallAlignment;
    }
    __builtin_unreachable();
  };
  return start() + artifact::offsetIn(task, address);
}

}  // namespace stepc::cuda
