// Groups of calls. A call outside a group is a group of one.

#ifndef STEPC_TESTS_SIMULATOR_NCCL_GROUP_H_
#define STEPC_TESTS_SIMULATOR_NCCL_GROUP_H_

#include <memory>

#include "tests/simulator/machine/stream.h"
#include "tests/simulator/nccl/exchange.h"

namespace stepc::simulator::nccl {

/// A communicator whose initialization has begun.
struct Joining {
  std::shared_ptr<Communicator> communicator;
  /// The caller's variable.
  ncclComm_t* handle;
};

struct Request {
  Exchange exchange;
  std::shared_ptr<Stream> stream;
};

void addToGroup(Machine& machine, Joining joining);
void addToGroup(Machine& machine, Request request);

/// Moves on what a non-blocking communicator has in progress, as its thread would have meanwhile.
void proceed(Machine& machine, Communicator& communicator);

/// Forgets what `proceed` would have launched.
void dropHeldGroup(Machine& machine, const Communicator& communicator);

}  // namespace stepc::simulator::nccl

#endif  // STEPC_TESTS_SIMULATOR_NCCL_GROUP_H_
