// The first values that an artifact gives its states.

#ifndef STEPC_RUNTIME_DEVICE_INITIAL_STATE_H_
#define STEPC_RUNTIME_DEVICE_INITIAL_STATE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/mesh.h"
#include "runtime/device/device_step.h"

namespace stepc {

/// Fills host memory from the state's initializer, and fails if it has none. Random values depend
/// only on `seed` and the state's name.
absl::Status initializeState(const artifact::StateT& state, uint64_t seed, const Buffer& buffer);

/// The same for the `piece.count` elements of a piece, without its padding.
absl::Status initializePiece(const artifact::StateT& state, uint64_t seed,
                             const artifact::Piece& piece, void* data);

}  // namespace stepc

#endif  // STEPC_RUNTIME_DEVICE_INITIAL_STATE_H_
