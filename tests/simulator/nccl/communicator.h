// One rank's communicator, and what the simulated NCCL's exported functions share.

#ifndef STEPC_TESTS_SIMULATOR_NCCL_COMMUNICATOR_H_
#define STEPC_TESTS_SIMULATOR_NCCL_COMMUNICATOR_H_

#include <nccl.h>

#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "tests/simulator/machine/call.h"
#include "tests/simulator/nccl/mailbox.h"

namespace stepc::simulator::nccl {

inline ncclResult_t libraryCall(unsigned traits, CallBody body,
                                const char* name = __builtin_FUNCTION()) {
  return static_cast<ncclResult_t>(
      call(name, {ncclSystemError, ncclUnhandledCudaError}, traits, body));
}

struct Communicator : Object {
  static constexpr std::string_view kCounter = "communicators";

  /// Reads the greetings that have come. Returns whether initialization is over, well or badly.
  bool hasJoined(Machine& machine);

  /// Asks for the connection that sends to `peer`, or receives from it, unless that has been done.
  /// Returns whether the peer has asked for the other end.
  bool connect(int peer, bool sends);

  void fail(ncclResult_t code, const char* why) {
    state = code;
    failure = why;
  }

  /// Refuses if it is unfit for communication.
  void requireReady() const;

  int rank = 0;
  int ranks = 0;
  bool isBlocking = true;
  /// What ncclCommGetAsyncError reports.
  ncclResult_t state = ncclInProgress;
  const char* failure = nullptr;
  bool isFinalized = false;
  bool isAborted = false;
  std::optional<Mailbox> mailbox;
  /// By rank, until it has come.
  std::vector<std::optional<Mailbox::Ticket>> greetings;
  /// By peer and direction: the peer's request, until it has come.
  std::map<std::pair<int, bool>, std::optional<Mailbox::Ticket>> connections;
  std::shared_ptr<Sequence> sequence = std::make_shared<Sequence>();
  /// The last of its operations that has started.
  Stamp lastStarted;
};

inline std::shared_ptr<Communicator> findCommunicator(Machine& machine, ncclComm_t handle) {
  return machine.objects.find<Communicator>(handle, ncclInvalidArgument);
}

}  // namespace stepc::simulator::nccl

#endif  // STEPC_TESTS_SIMULATOR_NCCL_COMMUNICATOR_H_
