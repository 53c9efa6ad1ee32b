// Finds the optimizer state that is updated right after a product, for the product to prefetch.

#ifndef STEPC_RUNTIME_CPU_NEXT_UPDATE_H_
#define STEPC_RUNTIME_CPU_NEXT_UPDATE_H_

#include <memory>
#include <span>
#include <vector>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::cpu {

using Commands = std::span<const std::unique_ptr<artifact::CommandT>>;

/// The numbers of the first large optimizer states that the launches at the start of `following`
/// take, as many as fit in NeededNext.
std::vector<int> statesUpdatedNext(const artifact::ArtifactT& artifact, Commands following);

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_NEXT_UPDATE_H_
