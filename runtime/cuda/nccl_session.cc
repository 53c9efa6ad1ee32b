#include "runtime/cuda/nccl_session.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <optional>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/cuda/nccl_calls.h"
#include "runtime/cuda/polling.h"

namespace stepc::cuda {
namespace {

/// A time limit that suits a step's collectives may be too short for NCCL to find its network.
constexpr Seconds kShortestStart{60};

void end(const Nccl& nccl, ncclComm_t communicator, NcclSession::Ending ending) {
  if (ending == NcclSession::Ending::kFinish) {
    // What this rank sent last may not have left yet.
    ncclResult_t state = nccl.ncclCommFinalize(communicator);
    auto settled = [&] {
      if (state == ncclInProgress) state = nccl.stateOf(communicator);
      return state != ncclInProgress;
    };
    if (pollUntil(settled, kGrace) && state == ncclSuccess) {
      nccl.ncclCommDestroy(communicator);
      return;
    }
  }
  nccl.ncclCommAbort(communicator);
}

}  // namespace

absl::StatusOr<ncclUniqueId> NcclSession::shareId(const Group& group, Communicator& world) const {
  // Each group's first rank fills in its own row, and a maximum gathers the rows.
  constexpr size_t kRow = sizeof(ncclUniqueId) / sizeof(int64_t);
  std::vector<int64_t> words(world.worldSize() * kRow, INT64_MIN);
  size_t row = group.ranks.front() * kRow;
  ncclUniqueId id{};
  absl::Status made;
  if (world.rank() == group.ranks.front()) {
    made = nccl_.check(nccl_.ncclGetUniqueId(&id), "ncclGetUniqueId");
    std::memcpy(&words[row], &id, sizeof id);
  }
  words.push_back(made.ok() ? -1 : world.rank());
  absl::StatusOr<std::vector<int64_t>> all = world.maximum(words, timeout_);
  STEPC_RETURN_IF_ERROR(made);
  if (!all.ok()) return withContext(all.status(), "the allreduce that shares NCCL's id failed");
  if (all->back() >= 0) return failedPrecondition("rank ", all->back(), " could not start NCCL");
  std::memcpy(&id, &(*all)[row], sizeof id);
  return id;
}

absl::Status NcclSession::join(const Group& group, Communicator& world) {
  STEPC_ASSIGN_OR_RETURN(ncclUniqueId id, shareId(group, world));
  int size = group.size(), index = group.memberOf(world.rank());
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  return complete(group.axis, "ncclCommInitRankConfig", std::max(timeout_, kShortestStart),
                  [&](ncclComm_t& communicator) {
                    return nccl_.ncclCommInitRankConfig(&communicator, size, id, index, &config);
                  });
}

absl::Status NcclSession::issue(int axis, const artifact::Coordinate& own,
                                const Collective& collective, CUstream stream) {
  return complete(axis, ncclNameOf(collective.kind), timeout_, [&](ncclComm_t communicator) {
    return callNccl(nccl_, communicator, own, collective, stream);
  });
}

absl::Status NcclSession::complete(int axis, std::string_view name, Seconds timeout,
                                   absl::FunctionRef<ncclResult_t(ncclComm_t&)> call) {
  std::optional<ncclResult_t> state;
  auto settled = [&] {
    std::lock_guard lock(mutex_);
    if (closed_) return true;
    state = state ? nccl_.stateOf(byAxis_[axis]) : call(byAxis_[axis]);
    return state != ncclInProgress;
  };
  if (!pollUntil(settled, timeout)) return timedOut(absl::StrCat(name, " did not return"), timeout);
  if (!state || state == ncclInProgress) return absl::CancelledError("NCCL has been closed");
  return nccl_.check(*state, name);
}

absl::Status NcclSession::error() {
  std::lock_guard lock(mutex_);
  for (auto [axis, communicator] : byAxis_) {
    if (communicator) STEPC_RETURN_IF_ERROR(nccl_.check(nccl_.stateOf(communicator), "NCCL"));
  }
  return absl::OkStatus();
}

void NcclSession::close(Ending ending) {
  std::unique_lock lock(mutex_);
  closed_ = true;
  std::map<int, ncclComm_t> communicators = std::exchange(byAxis_, {});
  lock.unlock();

  // All at once, since ending one may wait for the kernels of another; and on threads that can be
  // left behind, since it may also wait for other ranks.
  std::vector<std::pair<std::future<void>, std::thread>> endings;
  for (auto [axis, communicator] : communicators) {
    if (!communicator) continue;
    std::packaged_task<void()> task([gpu = gpu_, nccl = nccl_, communicator, ending] {
      Gpu::Current current(*gpu);
      end(nccl, communicator, ending);
    });
    std::future<void> ended = task.get_future();
    endings.emplace_back(std::move(ended), std::thread(std::move(task)));
  }
  auto deadline = Clock::now() + 2 * kGrace;
  for (auto& [ended, thread] : endings) {
    ended.wait_until(deadline) == std::future_status::ready ? thread.join() : thread.detach();
  }
}

}  // namespace stepc::cuda
