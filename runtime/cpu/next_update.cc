#include "runtime/cpu/next_update.h"

#include <cstdint>

#include "absl/algorithm/container.h"
#include "runtime/artifact/tensors.h"
#include "runtime/cpu/product.h"

namespace stepc::cpu {
namespace {

/// Smaller states, such as a bias's, take too little time to fetch.
constexpr int64_t kLargeStateBytes = 256 << 10;

bool isLargeOptimizerState(const artifact::ArtifactT& artifact, const artifact::Address& address) {
  if (address.space() != artifact::Space::State) return false;
  const artifact::StateT& state = *artifact.states[address.index()];
  return state.kind == artifact::StateKind::Optimizer &&
         artifact::byteSize(*state.tensor) >= kLargeStateBytes;
}

}  // namespace

std::vector<int> statesUpdatedNext(const artifact::ArtifactT& artifact, Commands following) {
  std::vector<int> states;
  for (const auto& command : following) {
    const artifact::LaunchT* launch = command->action.AsLaunch();
    if (!launch) break;
    for (const artifact::Address& operand : launch->operands) {
      if (!isLargeOptimizerState(artifact, operand)) continue;
      if (!absl::c_linear_search(states, operand.index())) states.push_back(operand.index());
      if (states.size() == NeededNext().size()) return states;
    }
  }
  return states;
}

}  // namespace stepc::cpu
