#include "runtime/collectives/mpi_channel.h"

#include <algorithm>
#include <utility>

#include "runtime/artifact/tensors.h"
#include "runtime/collectives/mpi_messages.h"
#include "runtime/collectives/reduce.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

using Kind = Collective::Kind;

/// A multiple of every element's size.
constexpr size_t kGranule = 64;

/// Up to this size every member reduces the whole segment, which saves a round trip.
constexpr size_t kSmallSegmentBytes = 8 << 10;

/// Large enough to hide a message's cost, and small enough to be reduced while still in the cache.
size_t largestShare(size_t members) {
  return std::max<size_t>((1 << 20) / members / kGranule * kGranule, 64 << 10);
}

std::span<std::byte> clip(std::span<std::byte> bytes, size_t offset, size_t size) {
  bytes = bytes.subspan(std::min(offset, bytes.size()));
  return bytes.first(std::min(size, bytes.size()));
}

}  // namespace

size_t MpiChannel::scratchBytes(const Group& group) {
  return kLanes * (group.ranks.size() - 1) * largestShare(group.ranks.size());
}

MpiChannel::MpiChannel(MpiSession& session, Group group, Memory scratch)
    : session_(session),
      group_(std::move(group)),
      self_(group_.memberOf(session.rank())),
      scratch_(std::move(scratch)),
      requests_(kLanes * group_.ranks.size() * 2, MPI_REQUEST_NULL),
      finished_(requests_.size()),
      statuses_(requests_.size()),
      contributions_(members()) {}

absl::StatusOr<bool> MpiChannel::poll() {
  STEPC_RETURN_IF_ERROR(fillLanes());
  STEPC_ASSIGN_OR_RETURN(std::span<const int> finished,
                         session_.test(requests_, finished_.data(), statuses_.data()));
  for (int request : finished) {
    int lane = request / (2 * members());
    if (--lanes_[lane].unfinishedMessages == 0) STEPC_RETURN_IF_ERROR(endPhase(lane));
  }
  return !finished.empty();
}

absl::Status MpiChannel::fillLanes() {
  while (next() && !lanes_[nextLane_].transfer) {
    int index = std::exchange(nextLane_, (nextLane_ + 1) % kLanes);
    Lane& lane = lanes_[index] = {.transfer = next(), .segment = {}};
    beginSegment(/*isLast=*/cutSegment(lane));
    Kind kind = lane.transfer->collective.kind;
    bool reduces = kind == Kind::kAllreduce || kind == Kind::kReduceScatter;
    STEPC_RETURN_IF_ERROR(beginPhase(index, reduces ? Phase::kCollect : Phase::kDistribute));
  }
  return absl::OkStatus();
}

bool MpiChannel::cutSegment(Lane& lane) const {
  Transfer& transfer = *lane.transfer;
  const Collective& collective = transfer.collective;
  if (collective.parts.empty()) {
    lane.segment = clip(collective.bytes(), transfer.offset, members() * largestShare(members()));
    transfer.offset += lane.segment.size();
    return transfer.offset == collective.bytes().size();
  }
  lane.part = &collective.parts[transfer.part];
  lane.offset = transfer.offset;
  transfer.offset += largestShare(members());
  // No piece is longer than the first.
  if (transfer.offset < lane.part->shareOf(0, members()).size()) return false;
  transfer.offset = 0;
  return ++transfer.part == collective.parts.size();
}

absl::Status MpiChannel::beginPhase(int index, Phase phase) {
  Lane& lane = lanes_[index];
  lane.phase = phase;
  bool collects = phase == Phase::kCollect;
  int tag =
      MpiMessages::kTag + 1 + ((group_.axis - Group::kEveryRank) * kLanes + index) * 2 + collects;
  std::span<std::byte> own = shareOf(lane, self_);
  if (lane.part && !collects && !own.empty()) {
    std::copy_n(lane.part->piece + lane.offset, own.size(), own.data());
  }
  // Each member starts with a different peer, so that none is flooded.
  for (int distance = 1; distance < members(); ++distance) {
    int peer = (self_ + distance) % members();
    std::span<std::byte> theirs = shareOf(lane, peer);
    std::span<std::byte> incoming = collects ? std::span(inbox(index, peer), own.size()) : theirs;
    std::span<std::byte> outgoing = collects ? theirs : own;
    MPI_Request* requests = &requests_[(index * group_.ranks.size() + peer) * 2];
    if (!incoming.empty()) {
      STEPC_RETURN_IF_ERROR(session_.receive(incoming, group_.ranks[peer], tag, requests[0]));
      ++lane.unfinishedMessages;
    }
    if (!outgoing.empty()) {
      STEPC_RETURN_IF_ERROR(session_.send(outgoing, group_.ranks[peer], tag, requests[1]));
      ++lane.unfinishedMessages;
    }
  }
  return absl::OkStatus();
}

absl::Status MpiChannel::endPhase(int index) {
  Lane& lane = lanes_[index];
  Transfer& transfer = *lane.transfer;
  const Collective& collective = transfer.collective;
  if (lane.phase == Phase::kCollect) {
    std::span<std::byte> own = shareOf(lane, self_);
    for (int member = 0; member < members(); ++member) {
      contributions_[member] = member == self_ ? own.data() : inbox(index, member);
    }
    std::byte* result = lane.part ? lane.part->piece + lane.offset : own.data();
    reduce(collective.type, collective.reduction, contributions_, result,
           std::ssize(own) / artifact::elementBytes(collective.type));
    if (lane.segment.size() > kSmallSegmentBytes) return beginPhase(index, Phase::kDistribute);
  }
  lane.transfer = nullptr;
  endSegment(transfer);
  return absl::OkStatus();
}

std::span<std::byte> MpiChannel::shareOf(const Lane& lane, int member) const {
  if (lane.part) {
    return clip(lane.part->shareOf(member, members()), lane.offset, largestShare(members()));
  }
  size_t size = lane.segment.size();
  if (lane.transfer->collective.kind == Kind::kBroadcast) {
    return lane.segment.first(member == 0 ? size : 0);
  }
  if (size <= kSmallSegmentBytes) return lane.segment;
  size_t round = members() * kGranule;
  size_t share = (size + round - 1) / round * kGranule;
  return clip(lane.segment, member * share, share);
}

std::byte* MpiChannel::inbox(int lane, int member) const {
  int peer = member < self_ ? member : member - 1;
  return scratch_.data() + (lane * (members() - 1) + peer) * largestShare(members());
}

}  // namespace stepc
