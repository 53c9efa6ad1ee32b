// Collectives through MPI, on a thread that keeps them moving while the step computes.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_COMMUNICATOR_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_COMMUNICATOR_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"

namespace stepc {

/// Loads and starts MPI; without a launcher, the world has one rank. Destroying the result
/// finalizes MPI, unless a collective failed or someone else started it. Both wait for the other
/// ranks, for up to collectiveTimeout(`timeoutSeconds`).
absl::StatusOr<std::unique_ptr<Communicator>> createMpiCommunicator(double timeoutSeconds = 0);

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_COMMUNICATOR_H_
