#include "tests/properties/thread_collectives.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <functional>
#include <numeric>
#include <utility>

namespace stepc::properties {
namespace {

/// `Wrapping` is the type that sums and products are taken in.
template <typename T, typename Wrapping = T>
void combine(int32_t reduction, void* total, const std::vector<char>& bytes) {
  for (size_t i = 0; i < bytes.size() / sizeof(T); ++i) {
    T& a = static_cast<T*>(total)[i];
    T b;
    std::memcpy(&b, &bytes[i * sizeof(T)], sizeof(T));
    if (reduction == STEPC_SUM) a = static_cast<T>(static_cast<Wrapping>(a) + b);
    if (reduction == STEPC_PRODUCT) a = static_cast<T>(static_cast<Wrapping>(a) * b);
    if (reduction == STEPC_MAX) a = std::max(a, b);
    if (reduction == STEPC_MIN) a = std::min(a, b);
  }
}

/// For the types that the random programs and the runtime reduce.
const std::map<int32_t, void (*)(int32_t, void*, const std::vector<char>&)> kCombiners = {
    {STEPC_F32, combine<float>},
    {STEPC_F64, combine<double>},
    {STEPC_I32, combine<int32_t, uint32_t>},
    {STEPC_I64, combine<int64_t, uint64_t>},
};

size_t bytesOf(const stepc_collective& collective) {
  constexpr size_t kBytesByType[] = {4, 8, 2, 2, 1, 1, 2, 4, 8, 1, 1};
  return collective.count * kBytesByType[collective.type];
}

int64_t productOf(auto begin, auto end) {
  return std::accumulate(begin, end, int64_t{1}, std::multiplies());
}

}  // namespace

ThreadCollectives::ThreadCollectives(std::vector<int64_t> mesh) : mesh_(std::move(mesh)) {
  for (int32_t rank = 0; rank < productOf(mesh_.begin(), mesh_.end()); ++rank) {
    members_.push_back({this, rank, {}, {}});
  }
}

stepc_host_collectives ThreadCollectives::forRank(int32_t rank) {
  return {
      .struct_size = sizeof(stepc_host_collectives),
      .user = &members_[rank],
      .rank = rank,
      .world_size = static_cast<int32_t>(members_.size()),
      .start = [](void* user, const stepc_collective* collective) -> const char* {
        if (collective->kind == STEPC_ALLREDUCE && !kCombiners.contains(collective->type)) {
          return "the test's collectives do not reduce this type";
        }
        auto& member = *static_cast<Member*>(user);
        member.job->start(member, *collective);
        return nullptr;
      },
      .wait =
          [](void* user, int32_t ticket, double seconds) {
            auto& member = *static_cast<Member*>(user);
            return member.job->wait(member, ticket, seconds);
          },
  };
}

const std::vector<char>& ThreadCollectives::Started::read() {
  auto* bytes = static_cast<char*>(collective.buffer);
  if (!contents) contents.emplace(bytes, bytes + bytesOf(collective));
  return *contents;
}

void ThreadCollectives::start(Member& member, const stepc_collective& collective) {
  std::lock_guard lock(mutex_);
  Channel channel{-1, -1, collective.axis};
  if (collective.kind == STEPC_SEND) channel = {member.rank, collective.peer, collective.tag};
  if (collective.kind == STEPC_RECEIVE) channel = {collective.peer, member.rank, collective.tag};
  std::vector<Started>& started = member.started[channel];
  member.byTicket[collective.ticket] = {channel, started.size()};
  started.push_back({collective, std::nullopt});
  if (collective.kind != STEPC_SEND) {
    started.back().read();
    std::memset(collective.buffer, 0xff, bytesOf(collective));
  }
  started_.notify_all();
}

const char* ThreadCollectives::wait(Member& member, int32_t ticket, double seconds) {
  std::unique_lock lock(mutex_);
  auto [channel, number] = member.byTicket.extract(ticket).mapped();
  stepc_collective own = member.started[channel][number].collective;
  std::vector<Member*> parties = partiesOf(member.rank, own);
  auto allStarted = [&] {
    return std::ranges::all_of(
        parties, [&](Member* party) { return party->started[channel].size() > number; });
  };
  if (!started_.wait_for(lock, std::chrono::duration<double>(seconds), allStarted)) {
    return "timed out";
  }
  for (Member* party : parties) {
    const std::vector<char>& bytes = party->started[channel][number].read();
    if (bytes.size() != bytesOf(own)) return "the ranks' sizes differ";
    if (party == parties.front() && own.kind != STEPC_SEND) {
      std::ranges::copy(bytes, static_cast<char*>(own.buffer));
    } else if (own.kind == STEPC_ALLREDUCE) {
      kCombiners.at(own.type)(own.reduction, own.buffer, bytes);
    }
  }
  return nullptr;
}

auto ThreadCollectives::partiesOf(int32_t rank, const stepc_collective& collective)
    -> std::vector<Member*> {
  if (collective.kind == STEPC_SEND) return {&members_[rank], &members_[collective.peer]};
  if (collective.kind == STEPC_RECEIVE) return {&members_[collective.peer], &members_[rank]};
  int32_t axis = collective.axis;
  int64_t size = axis < 0 ? std::ssize(members_) : mesh_[axis];
  int64_t stride = axis < 0 ? 1 : productOf(mesh_.begin() + axis + 1, mesh_.end());
  int64_t first = rank - rank / stride % size * stride;
  std::vector<Member*> group;
  group.reserve(size);
  for (int64_t index = 0; index < size; ++index) group.push_back(&members_[first + index * stride]);
  return group;
}

}  // namespace stepc::properties
