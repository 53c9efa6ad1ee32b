// The life of a communicator.

#include "tests/simulator/nccl/communicator.h"

#include <algorithm>
#include <iterator>
#include <variant>

#include "tests/simulator/machine/capture.h"
#include "tests/simulator/nccl/group.h"

using namespace stepc::simulator;
using namespace stepc::simulator::nccl;

namespace {

constexpr unsigned kCleanUp = kWorksAfterFault | kReliable;

std::string greetingSubject(int ranks) { return absl::StrCat("one of ", ranks, " ranks"); }

bool readBlocking(const ncclConfig_t* config) {
  if (!config) return true;
  require(config->magic == NCCL_API_MAGIC, ncclInvalidArgument,
          "the configuration is not from NCCL_CONFIG_INITIALIZER");
  int blocking = config->blocking;
  require(blocking == 0 || blocking == 1 || blocking == NCCL_CONFIG_UNDEF_INT, ncclInvalidArgument,
          "`blocking` is ", blocking);
  return blocking != 0;
}

void greet(Communicator& self) {
  Message greeting{greetingSubject(self.ranks), Contents::ofHost(&self.device, sizeof self.device)};
  self.greetings.resize(self.ranks);
  for (int peer = 0; peer < self.ranks; ++peer) {
    if (peer == self.rank) continue;
    self.mailbox->send(Mailbox::kCollective, peer, greeting);
    self.greetings[peer] = self.mailbox->expect(Mailbox::kCollective, peer);
  }
}

template <typename T>
bool anyRefersTo(const Machine& machine, const Communicator& communicator) {
  for (const auto& graph : machine.objects.all<T>()) {
    for (const Node& node : graph->nodes) {
      auto* operation = std::get_if<Operation>(&node.action);
      if (operation && std::ranges::count(operation->sequences, communicator.sequence)) return true;
    }
  }
  return false;
}

void release(Machine& machine, ncclComm_t handle, bool aborts) {
  if (!handle) return;
  auto communicator = findCommunicator(machine, handle);
  // After a fault no graph can be destroyed.
  require(machine.fault != CUDA_SUCCESS || (!anyRefersTo<Graph>(machine, *communicator) &&
                                            !anyRefersTo<GraphExec>(machine, *communicator)),
          ncclInvalidUsage, "it would wait for ever for a graph that refers to the communicator");
  require(aborts || communicator->state == ncclSuccess, ncclInvalidArgument,
          "a communicator that is in progress or has failed must be aborted, not destroyed");
  communicator->isAborted = aborts;
  dropHeldGroup(machine, *communicator);
  machine.objects.remove<Communicator>(handle);
  ++machine.counters.hostWaits;
  machine.drain(communicator->sequence->submitted);
}

}  // namespace

bool Communicator::connect(int peer, bool sends) {
  auto [entry, isNew] = connections.try_emplace({peer, sends});
  std::optional<Mailbox::Ticket>& request = entry->second;
  if (isNew) {
    mailbox->send(sends ? Mailbox::kReadyToSend : Mailbox::kReadyToReceive, peer, {});
    request = mailbox->expect(sends ? Mailbox::kReadyToReceive : Mailbox::kReadyToSend, peer);
  }
  if (request && mailbox->take(*request)) request.reset();
  return !request;
}

bool Communicator::hasJoined(Machine& machine) {
  for (auto& ticket : greetings) {
    std::optional<Message> greeting = ticket ? mailbox->take(*ticket) : std::nullopt;
    if (!greeting) continue;
    ticket.reset();
    if (greeting->subject != greetingSubject(ranks)) {
      fail(ncclInvalidUsage, "the ranks disagree on their number");
      machine.report("ncclCommInitRank", failure);
    } else if (greeting->contents.bytes == Contents::ofHost(&device, sizeof device).bytes) {
      // No violation: whoever starts the ranks can cause it.
      fail(ncclInvalidUsage, "two ranks share a device");
    }
  }
  if (failure) return true;
  return std::ranges::none_of(greetings, [](const auto& ticket) { return ticket.has_value(); });
}

void Communicator::requireReady() const {
  require(state != ncclInProgress, ncclInvalidArgument,
          "the communicator is used before ncclCommGetAsyncError has reported success");
  require(!isFinalized, ncclInvalidArgument, "the communicator is finalized");
  if (failure) decline(state, failure);
}

ncclResult_t ncclGetVersion(int* version) {
  return libraryCall(kAlwaysWorks, [&](Machine& machine) {
    int64_t stated = machine.settings.ncclVersion;
    pointee(version, ncclInvalidArgument) = stated ? stated : NCCL_VERSION_CODE;
  });
}

const char* ncclGetErrorString(ncclResult_t result) {
  constexpr const char* kTexts[] = {
      "no error",         "a CUDA error",  "a system error",           "an internal error",
      "invalid argument", "invalid usage", "an error on another rank", "in progress",
  };
  return static_cast<size_t>(result) < std::size(kTexts) ? kTexts[result] : "an unknown result";
}

const char* ncclGetLastError(ncclComm_t) {
  const char* text = lastRefusal();
  libraryCall(kAlwaysWorks, [&](Machine& machine) {
    for (const auto& communicator : machine.objects.all<Communicator>()) {
      if (communicator->failure) text = communicator->failure;
    }
  });
  return text;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId* id) {
  return libraryCall(kWorksBeforeInit,
                     [&](Machine&) { pointee(id, ncclInvalidArgument) = Mailbox::makeId(); });
}

ncclResult_t ncclCommInitRankConfig(ncclComm_t* handle, int ranks, ncclUniqueId id, int rank,
                                    ncclConfig_t* config) {
  return libraryCall(0, [&](Machine& machine) {
    pointee(handle, ncclInvalidArgument) = nullptr;
    require(rank >= 0 && rank < ranks, ncclInvalidArgument, "there is no rank ", rank, " of ",
            ranks);
    requireNoStrictCapture(machine);
    auto communicator = std::make_shared<Communicator>();
    communicator->device = machine.currentDevice();
    communicator->rank = rank;
    communicator->ranks = ranks;
    communicator->isBlocking = readBlocking(config);
    communicator->mailbox.emplace(id, rank, ranks);
    greet(*communicator);
    *handle = machine.objects.add<ncclComm_t>(communicator);
    addToGroup(machine, Joining{communicator, handle});
  });
}

ncclResult_t ncclCommInitRank(ncclComm_t* handle, int ranks, ncclUniqueId id, int rank) {
  return ncclCommInitRankConfig(handle, ranks, id, rank, nullptr);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t handle, ncclResult_t* result) {
  return libraryCall(kCleanUp, [&](Machine& machine) {
    auto communicator = findCommunicator(machine, handle);
    if (communicator->state == ncclInProgress) proceed(machine, *communicator);
    pointee(result, ncclInvalidArgument) = communicator->state;
  });
}

ncclResult_t ncclCommFinalize(ncclComm_t handle) {
  return libraryCall(kReliable, [&](Machine& machine) {
    auto communicator = findCommunicator(machine, handle);
    communicator->requireReady();
    communicator->isFinalized = true;
    if (!communicator->isBlocking) {
      communicator->state = ncclInProgress;
      decline(ncclInProgress);
    }
    ++machine.counters.hostWaits;
    machine.drain(communicator->sequence->submitted);
  });
}

ncclResult_t ncclCommDestroy(ncclComm_t handle) {
  return libraryCall(kCleanUp,
                     [&](Machine& machine) { release(machine, handle, /*aborts=*/false); });
}

ncclResult_t ncclCommAbort(ncclComm_t handle) {
  return libraryCall(kCleanUp,
                     [&](Machine& machine) { release(machine, handle, /*aborts=*/true); });
}

ncclResult_t ncclCommCount(ncclComm_t handle, int* count) {
  return libraryCall(0, [&](Machine& machine) {
    pointee(count, ncclInvalidArgument) = findCommunicator(machine, handle)->ranks;
  });
}

ncclResult_t ncclCommUserRank(ncclComm_t handle, int* rank) {
  return libraryCall(0, [&](Machine& machine) {
    pointee(rank, ncclInvalidArgument) = findCommunicator(machine, handle)->rank;
  });
}

ncclResult_t ncclCommCuDevice(ncclComm_t handle, int* device) {
  return libraryCall(0, [&](Machine& machine) {
    pointee(device, ncclInvalidArgument) = findCommunicator(machine, handle)->device;
  });
}
