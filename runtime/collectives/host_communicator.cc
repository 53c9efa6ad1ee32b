#include "runtime/collectives/host_communicator.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/collectives/bundle.h"
#include "runtime/collectives/reduce.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

static_assert(static_cast<int>(artifact::ElementType::MAX) == STEPC_F8E5M2);
static_assert(static_cast<int>(artifact::Reduction::MAX) == STEPC_PRODUCT);
static_assert(static_cast<int>(Collective::Kind::kReceive) == STEPC_RECEIVE);

using Kind = Collective::Kind;

absl::Status toStatus(const char* message) {
  return message ? absl::UnavailableError(message) : absl::OkStatus();
}

/// A reduce-scatter or an all-gather is a message for each pair of members and each part of a
/// Bundle, so the sums go in the order of the ranks. The first other member's contribution lands in
/// the piece itself. Any further ones are fetched at the wait, a part at a time, so that they need
/// no room for the whole collective.
class HostCommunicator final : public Communicator {
 public:
  explicit HostCommunicator(const stepc_host_collectives& host)
      : Communicator(host.rank, host.world_size), host_(host) {}
  ~HostCommunicator() override {
    if (health().ok()) return;
    inbox_.abandon();
    for (Operation& operation : operations_) operation.bundle.abandon();
  }

  int64_t heldBytes() const override {
    size_t bytes = inbox_.size();
    for (const Operation& operation : operations_) bytes += operation.bundle.heldBytes();
    return static_cast<int64_t>(bytes);
  }

 private:
  struct Operation {
    const Group* group = nullptr;
    int self = 0;
    Collective collective;
    Bundle bundle;
    int tag = 0;
    /// The host's tickets. Receives are kept apart, since a send may not finish until its peer has
    /// made room for it.
    std::vector<int> receives, others;

    int firstOther() const { return self == 0 ? 1 : 0; }
  };

  absl::Status doPrepare(const Group&, int tickets) override {
    operations_.resize(std::max<size_t>(operations_.size(), tickets));
    return absl::OkStatus();
  }

  absl::Status doStart(const Group& group, const Collective& collective, int ticket) override {
    Operation& operation = operations_[ticket];
    operation.group = &group;
    operation.self = group.memberOf(rank());
    operation.collective = collective;
    operation.tag = collective.parts.empty() ? 0 : 1 + ticket;
    if (collective.parts.empty()) return submit(operation, collective);
    bool gathers = collective.kind == Kind::kAllGather;
    STEPC_RETURN_IF_ERROR(operation.bundle.pack(collective, operation.self, group.size()));
    for (const Part& part : operation.bundle.parts()) {
      STEPC_RETURN_IF_ERROR(gathers ? startGather(operation, part) : startScatter(operation, part));
    }
    return absl::OkStatus();
  }

  absl::Status doWait(int ticket, Seconds timeout) override {
    Operation& operation = operations_[ticket];
    STEPC_RETURN_IF_ERROR(await(operation.receives, timeout));
    if (operation.collective.kind == Kind::kReduceScatter) {
      for (const Part& part : operation.bundle.parts()) {
        STEPC_RETURN_IF_ERROR(finishScatter(operation, part, timeout));
      }
    }
    if (!operation.collective.parts.empty()) operation.bundle.unpack();
    return await(operation.others, timeout);
  }

  absl::Status startGather(Operation& operation, const Part& part) {
    int members = operation.group->size();
    std::span<std::byte> own = part.data(operation.self, members);
    for (int peer = 0; peer < members; ++peer) {
      if (peer == operation.self) continue;
      STEPC_RETURN_IF_ERROR(post(operation, Kind::kReceive, part.shareOf(peer, members), peer));
      STEPC_RETURN_IF_ERROR(post(operation, Kind::kSend, own, peer));
    }
    std::ranges::copy(own, part.shareOf(operation.self, members).begin());
    return absl::OkStatus();
  }

  absl::Status startScatter(Operation& operation, const Part& part) {
    int members = operation.group->size();
    for (int peer = 0; peer < members; ++peer) {
      if (peer == operation.self) continue;
      STEPC_RETURN_IF_ERROR(post(operation, Kind::kSend, part.shareOf(peer, members), peer));
    }
    return post(operation, Kind::kReceive, part.data(operation.self, members),
                operation.firstOther());
  }

  absl::Status finishScatter(Operation& operation, const Part& part, Seconds timeout) {
    int members = operation.group->size();
    std::span<std::byte> own = part.shareOf(operation.self, members);
    if (size_t needed = (members - 2) * own.size(); needed > inbox_.size()) {
      STEPC_ASSIGN_OR_RETURN(inbox_, Memory::allocate(needed));
    }
    contributions_.assign(members, nullptr);
    contributions_[operation.self] = own.data();
    contributions_[operation.firstOther()] = part.piece;
    std::byte* room = inbox_.data();
    for (int peer = 0; peer < members; ++peer) {
      if (contributions_[peer]) continue;
      contributions_[peer] = room;
      STEPC_RETURN_IF_ERROR(post(operation, Kind::kReceive, {room, own.size()}, peer));
      room += own.size();
    }
    STEPC_RETURN_IF_ERROR(await(operation.receives, timeout));
    reduce(operation.collective.type, operation.collective.reduction, contributions_, part.piece,
           std::ssize(own) / part.elementBytes);
    return absl::OkStatus();
  }

  absl::Status post(Operation& operation, Kind kind, std::span<std::byte> bytes, int peer) {
    if (bytes.empty()) return absl::OkStatus();
    return submit(operation, {.kind = kind,
                              .type = artifact::ElementType::I8,
                              .buffer = bytes.data(),
                              .count = std::ssize(bytes),
                              .peer = peer});
  }

  absl::Status submit(Operation& operation, const Collective& collective) {
    if (freeTickets_.empty()) freeTickets_.push_back(ticketCount_++);
    int ticket = freeTickets_.back();
    freeTickets_.pop_back();
    (collective.kind == Kind::kReceive ? operation.receives : operation.others).push_back(ticket);
    bool isMessage = collective.isMessage();
    stepc_collective request{.struct_size = sizeof request,
                             .kind = static_cast<int32_t>(collective.kind),
                             .type = static_cast<int32_t>(collective.type),
                             .reduction = static_cast<int32_t>(collective.reduction),
                             .axis = isMessage ? Group::kEveryRank : operation.group->axis,
                             .ticket = ticket,
                             .buffer = collective.buffer,
                             .count = collective.count,
                             .peer = isMessage ? operation.group->ranks[collective.peer] : 0,
                             .tag = operation.tag};
    return toStatus(host_.start(host_.user, &request));
  }

  absl::Status await(std::vector<int>& tickets, Seconds timeout) {
    for (int ticket : tickets) {
      STEPC_RETURN_IF_ERROR(toStatus(host_.wait(host_.user, ticket, timeout.count())));
      freeTickets_.push_back(ticket);
    }
    tickets.clear();
    return absl::OkStatus();
  }

  stepc_host_collectives host_;
  /// By the runtime's ticket.
  std::vector<Operation> operations_;
  std::vector<int> freeTickets_;
  int ticketCount_ = 0;
  Memory inbox_;
  std::vector<const std::byte*> contributions_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Communicator>> createHostCommunicator(
    const stepc_host_collectives& host) {
  if (!host.start || !host.wait) return invalidArgument("the collectives lack `start` or `wait`");
  if (host.rank < 0 || host.rank >= host.world_size) {
    return invalidArgument("there is no rank ", host.rank, " in a world of ", host.world_size);
  }
  return std::make_unique<HostCommunicator>(host);
}

}  // namespace stepc
