// Collectives that the host framework supplies as callbacks.

#ifndef STEPC_RUNTIME_COLLECTIVES_HOST_COMMUNICATOR_H_
#define STEPC_RUNTIME_COLLECTIVES_HOST_COMMUNICATOR_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"
#include "runtime/include/stepc/runtime.h"

namespace stepc {

absl::StatusOr<std::unique_ptr<Communicator>> createHostCommunicator(
    const stepc_host_collectives& host);

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_HOST_COMMUNICATOR_H_
