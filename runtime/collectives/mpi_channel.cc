#include "runtime/collectives/mpi_channel.h"

#include <algorithm>
#include <utility>

#include "runtime/artifact/tensors.h"
#include "runtime/collectives/reduce.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

/// A multiple of every element's size.
constexpr size_t kGranule = 64;

/// Up to this size every member reduces the whole segment, which saves a round trip.
constexpr size_t kSmallSegmentBytes = 8 << 10;

/// Large enough to hide a message's cost, and small enough to be reduced while still in the cache.
size_t largestShare(size_t members) {
  return std::max<size_t>((1 << 20) / members / kGranule * kGranule, 64 << 10);
}

int64_t bytesOf(const Collective& collective) {
  return collective.count * artifact::elementBytes(collective.type);
}

}  // namespace

size_t MpiChannel::scratchBytes(const Group& group) {
  return kLanes * (group.ranks.size() - 1) * largestShare(group.ranks.size());
}

MpiChannel::MpiChannel(MpiSession& session, Group group, Memory scratch)
    : session_(session),
      group_(std::move(group)),
      self_(std::ranges::find(group_.ranks, session.rank()) - group_.ranks.begin()),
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
  while (queue_.front() && !lanes_[nextLane_].transfer) {
    Transfer& transfer = *queue_.front();
    const Collective& collective = transfer.collective;
    int64_t left = bytesOf(collective) - transfer.startedBytes;
    size_t size = std::min<size_t>(left, members() * largestShare(members()));
    int lane = std::exchange(nextLane_, (nextLane_ + 1) % kLanes);
    lanes_[lane].transfer = &transfer;
    lanes_[lane].segment = {static_cast<std::byte*>(collective.buffer) + transfer.startedBytes,
                            size};
    ++busyLanes_;
    transfer.startedBytes += static_cast<int64_t>(size);
    if (transfer.startedBytes == bytesOf(collective)) queue_.pop();
    bool reduces = collective.kind == Collective::Kind::kAllreduce;
    STEPC_RETURN_IF_ERROR(beginPhase(lane, reduces ? Phase::kCollect : Phase::kDistribute));
  }
  return absl::OkStatus();
}

absl::Status MpiChannel::beginPhase(int index, Phase phase) {
  Lane& lane = lanes_[index];
  lane.phase = phase;
  bool collects = phase == Phase::kCollect;
  int tag = ((group_.axis - Group::kEveryRank) * kLanes + index) * 2 + collects;
  std::span<std::byte> own = shareOf(lane, self_);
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
    reduce(collective.type, collective.reduction, contributions_, own.data(),
           std::ssize(own) / artifact::elementBytes(collective.type));
    if (lane.segment.size() > kSmallSegmentBytes) return beginPhase(index, Phase::kDistribute);
  }
  lane.transfer = nullptr;
  --busyLanes_;
  transfer.finishedBytes += std::ssize(lane.segment);
  if (transfer.finishedBytes == bytesOf(collective)) transfer.done = true;
  return absl::OkStatus();
}

std::span<std::byte> MpiChannel::shareOf(const Lane& lane, int member) const {
  size_t size = lane.segment.size();
  if (lane.transfer->collective.kind == Collective::Kind::kBroadcast) {
    return lane.segment.first(member == 0 ? size : 0);
  }
  if (size <= kSmallSegmentBytes) return lane.segment;
  size_t round = members() * kGranule;
  size_t share = (size + round - 1) / round * kGranule;
  size_t begin = std::min(member * share, size);
  return lane.segment.subspan(begin, std::min(share, size - begin));
}

std::byte* MpiChannel::inbox(int lane, int member) const {
  int peer = member < self_ ? member : member - 1;
  return scratch_.data() + (lane * (members() - 1) + peer) * largestShare(members());
}

}  // namespace stepc
