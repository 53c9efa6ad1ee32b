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

struct ElementType {
  size_t bytes;
  void (*combine)(int32_t, void*, const std::vector<char>&);
};

/// Those that the random programs and the runtime reduce.
const std::map<int32_t, ElementType> kElementTypes = {
    {STEPC_F32, {4, combine<float>}},
    {STEPC_F64, {8, combine<double>}},
    {STEPC_I32, {4, combine<int32_t, uint32_t>}},
    {STEPC_I64, {8, combine<int64_t, uint64_t>}},
};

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
        if (collective->kind != STEPC_ALLREDUCE || !kElementTypes.contains(collective->type)) {
          return "the test's collectives do not have this kind or type";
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

void ThreadCollectives::start(Member& member, const stepc_collective& collective) {
  std::lock_guard lock(mutex_);
  auto* bytes = static_cast<char*>(collective.buffer);
  size_t size = collective.count * kElementTypes.at(collective.type).bytes;
  member.byTicket[collective.ticket] = {collective, member.sent.size()};
  member.sent.emplace_back(bytes, bytes + size);
  std::fill_n(bytes, size, '\xff');
  started_.notify_all();
}

const char* ThreadCollectives::wait(Member& member, int32_t ticket, double seconds) {
  std::unique_lock lock(mutex_);
  auto [collective, number] = member.byTicket.at(ticket);
  std::vector<const Member*> group = groupOf(member.rank, collective.axis);
  auto allStarted = [&] {
    return std::ranges::all_of(group, [&](auto* other) { return other->sent.size() > number; });
  };
  if (!started_.wait_for(lock, std::chrono::duration<double>(seconds), allStarted)) {
    return "timed out";
  }
  for (const Member* other : group) {
    const std::vector<char>& bytes = other->sent[number];
    if (bytes.size() != member.sent[number].size()) return "the ranks' sizes differ";
    if (other == group.front()) {
      std::ranges::copy(bytes, static_cast<char*>(collective.buffer));
    } else {
      kElementTypes.at(collective.type).combine(collective.reduction, collective.buffer, bytes);
    }
  }
  return nullptr;
}

auto ThreadCollectives::groupOf(int32_t rank, int32_t axis) const -> std::vector<const Member*> {
  int64_t size = axis < 0 ? std::ssize(members_) : mesh_[axis];
  int64_t stride = axis < 0 ? 1 : productOf(mesh_.begin() + axis + 1, mesh_.end());
  int64_t first = rank - rank / stride % size * stride;
  std::vector<const Member*> group;
  group.reserve(size);
  for (int64_t index = 0; index < size; ++index) group.push_back(&members_[first + index * stride]);
  return group;
}

}  // namespace stepc::properties
