#include "tests/simulator/nccl/group.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "tests/simulator/machine/capture.h"

namespace stepc::simulator::nccl {
namespace {

/// A thread's open group, or one that has ended and that non-blocking communicators still hold
/// back.
struct Group : Object {
  static constexpr std::string_view kCounter = "groups";

  std::vector<std::shared_ptr<Communicator>> communicators() const {
    std::vector<std::shared_ptr<Communicator>> all;
    for (const Joining& joining : joinings) all.push_back(joining.communicator);
    for (const Request& request : requests) all.push_back(request.exchange.communicator);
    return all;
  }

  void* handle = nullptr;
  /// Null once it has ended.
  const HostThread* thread = nullptr;
  int depth = 0;
  std::vector<Joining> joinings;
  std::vector<Request> requests;
};

std::shared_ptr<Group> openGroupOfThisThread(Machine& machine) {
  for (const auto& group : machine.objects.all<Group>()) {
    if (group->thread == &machine.thread()) return group;
  }
  return nullptr;
}

/// One operation, which waits for all the streams of `requests` and holds them all up.
void launchOnDevice(Machine& machine, const std::vector<Request>& requests) {
  Stream& first = *requests[0].stream;
  std::vector<Exchange> exchanges;
  std::vector<std::shared_ptr<Sequence>> sequences;
  Event event;
  for (const auto& [exchange, stream] : requests) {
    exchanges.push_back(exchange);
    if (stream->isCapturing()) exchanges.back().subject += ", captured";
    sequences.push_back(exchange.communicator->sequence);
    record(machine, *stream, event);
    await(machine, first, event);
  }
  enqueue(machine, first,
          {exchanges[0].subject, &Counters::collectives, GroupRun(exchanges), sequences});
  record(machine, first, event);
  for (const Request& request : requests) await(machine, *request.stream, event);
}

void launch(Machine& machine, const Group& group) {
  std::map<int, std::vector<Request>> byDevice;
  for (const Request& request : group.requests) byDevice[request.stream->device].push_back(request);
  for (const auto& [device, requests] : byDevice) launchOnDevice(machine, requests);
}

bool isWithSelf(const Exchange& exchange, const std::vector<Exchange::Part>& parts) {
  return exchange.channel == Mailbox::kPointToPoint && !parts.empty() &&
         parts[0].peer == exchange.communicator->rank;
}

void check(const Group& group) {
  require(group.joinings.empty() || group.requests.empty(), ncclInvalidUsage,
          "the group mixes initialization with communication");
  auto communicators = group.communicators();
  for (const auto& communicator : communicators) {
    require(communicator->isBlocking == communicators[0]->isBlocking, ncclInvalidArgument,
            "the group mixes blocking and non-blocking communicators");
  }
  int unpaired = 0;
  for (const auto& [exchange, stream] : group.requests) {
    require(stream->isCapturing() == group.requests[0].stream->isCapturing(), ncclInvalidUsage,
            "the group mixes captured and uncaptured streams");
    unpaired += isWithSelf(exchange, exchange.sends) - isWithSelf(exchange, exchange.receives);
  }
  require(unpaired == 0, ncclInvalidUsage, "a rank's send to itself lacks its receive");
}

void joinAll(Machine& machine, const std::vector<Joining>& joinings) {
  auto haveJoined = [&] {
    return std::ranges::all_of(
        joinings, [&](const Joining& joining) { return joining.communicator->hasJoined(machine); });
  };
  machine.blockUntil(haveJoined);
  const char* failure = nullptr;
  for (const auto& [communicator, handle] : joinings) {
    if (communicator->state == ncclInProgress) {
      communicator->state = ncclSuccess;
    } else {
      machine.objects.remove<Communicator>(std::exchange(*handle, nullptr));
      failure = communicator->failure;
    }
  }
  if (failure) decline(ncclInvalidUsage, failure);
}

/// NCCL connects two ranks at their first message in each direction, and launches nothing till
/// then.
bool connect(const Group& group) {
  bool isConnected = true;
  for (const auto& [exchange, stream] : group.requests) {
    if (exchange.channel != Mailbox::kPointToPoint) continue;
    bool sends = !exchange.sends.empty();
    int peer = (sends ? exchange.sends : exchange.receives)[0].peer;
    isConnected &= exchange.communicator->connect(peer, sends);
  }
  return isConnected;
}

/// The group that has ended, and that `communicator` still holds back.
std::shared_ptr<Group> heldGroupOf(Machine& machine, const Communicator& communicator) {
  auto isIt = [&](const auto& member) { return member.get() == &communicator; };
  for (const auto& group : machine.objects.all<Group>()) {
    if (!group->thread && std::ranges::any_of(group->communicators(), isIt)) return group;
  }
  return nullptr;
}

void end(Machine& machine, const std::shared_ptr<Group>& group) {
  check(*group);
  auto communicators = group->communicators();
  if (communicators.empty()) return;
  bool isConnected = connect(*group);
  if (communicators[0]->isBlocking) {
    joinAll(machine, group->joinings);
    if (!isConnected) machine.blockUntil([&] { return connect(*group); });
    return launch(machine, *group);
  }
  for (const auto& communicator : communicators) {
    if (!communicator->failure) communicator->state = ncclInProgress;
  }
  if (!group->requests.empty()) {
    group->thread = nullptr;
    group->handle = machine.objects.add<void*>(group);
  }
  decline(ncclInProgress);
}

void add(Machine& machine, absl::FunctionRef<void(Group&)> append) {
  if (auto open = openGroupOfThisThread(machine)) return append(*open);
  auto single = std::make_shared<Group>();
  append(*single);
  end(machine, single);
}

}  // namespace

void addToGroup(Machine& machine, Joining joining) {
  add(machine, [&](Group& group) { group.joinings.push_back(std::move(joining)); });
}

void addToGroup(Machine& machine, Request request) {
  add(machine, [&](Group& group) { group.requests.push_back(std::move(request)); });
}

void dropHeldGroup(Machine& machine, const Communicator& communicator) {
  if (auto group = heldGroupOf(machine, communicator)) machine.objects.remove<Group>(group->handle);
}

void proceed(Machine& machine, Communicator& communicator) {
  if (auto group = heldGroupOf(machine, communicator)) {
    if (!connect(*group)) return;
    machine.objects.remove<Group>(group->handle);
    for (const auto& member : group->communicators()) {
      if (member->state == ncclInProgress) member->state = ncclSuccess;
    }
    return launch(machine, *group);
  }
  const Clock& work = communicator.sequence->submitted;
  bool isOver = communicator.isFinalized
                    ? machine.runUntil([&] { return machine.scheduler.finished().includes(work); })
                    : communicator.hasJoined(machine);
  if (isOver && communicator.state == ncclInProgress) communicator.state = ncclSuccess;
}

}  // namespace stepc::simulator::nccl

using namespace stepc::simulator;
using namespace stepc::simulator::nccl;

ncclResult_t ncclGroupStart() {
  return libraryCall(kWorksAfterFault | kReliable, [](Machine& machine) {
    auto group = openGroupOfThisThread(machine);
    if (!group) {
      group = std::make_shared<Group>();
      group->thread = &machine.thread();
      group->handle = machine.objects.add<void*>(group);
    }
    ++group->depth;
  });
}

ncclResult_t ncclGroupEnd() {
  return libraryCall(kWorksAfterFault | kReliable, [](Machine& machine) {
    auto group = openGroupOfThisThread(machine);
    require(group != nullptr, ncclInvalidUsage, "no group is open");
    if (--group->depth > 0) return;
    machine.objects.remove<Group>(group->handle);
    machine.requireHealth();
    end(machine, group);
  });
}
