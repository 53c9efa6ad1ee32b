#include "runtime/collectives/communicator.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <string_view>
#include <utility>

#include "absl/debugging/leak_check.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "runtime/support/environment.h"
#include "runtime/support/status.h"

namespace stepc {

absl::StatusOr<Seconds> collectiveTimeout(double seconds) {
  constexpr double kDefault = 600;
  // As good as for ever, and still a time that a clock can hold.
  constexpr double kLongest = 1e8;
  if (seconds == 0) {
    std::string_view setting = environmentVariable("STEPC_TIMEOUT");
    if (setting.empty()) return Seconds(kDefault);
    if (!absl::SimpleAtod(setting, &seconds) || !(seconds > 0)) {
      return invalidArgument("STEPC_TIMEOUT is '", setting, "', not a positive number of seconds");
    }
  }
  if (!(seconds > 0)) return invalidArgument("the timeout must be positive, not ", seconds);
  return Seconds(std::min(seconds, kLongest));
}

absl::Status timedOut(std::string_view what, Seconds timeout) {
  return absl::DeadlineExceededError(absl::StrFormat(
      "%s within the timeout of %g s; another rank has died, stalled or run fewer steps", what,
      timeout.count()));
}

int Group::memberOf(int rank) const {
  return static_cast<int>(std::ranges::find(ranks, rank) - ranks.begin());
}

Communicator::Communicator(int rank, int worldSize) : rank_(rank) {
  world_.ranks.resize(worldSize);
  std::iota(world_.ranks.begin(), world_.ranks.end(), 0);
}

absl::Status Communicator::health() const {
  if (failure_.ok()) return absl::OkStatus();
  return failedPrecondition("the ranks are out of step since an earlier collective failed (",
                            failure_.message(), "); restart the job");
}

absl::Status Communicator::prepare(const Group& group, int tickets) {
  STEPC_RETURN_IF_ERROR(health());
  return doPrepare(group, tickets);
}

absl::Status Communicator::start(const Group& group, const Collective& collective, int ticket) {
  STEPC_RETURN_IF_ERROR(health());
  return failure_ = doStart(group, collective, ticket);
}

absl::Status Communicator::wait(int ticket, Seconds timeout) {
  STEPC_RETURN_IF_ERROR(health());
  return failure_ = doWait(ticket, timeout);
}

absl::Status Communicator::runOnEveryRank(const Collective& collective, Seconds timeout) {
  if (worldSize() == 1 || collective.count == 0) return health();
  STEPC_RETURN_IF_ERROR(prepare(world_, /*tickets=*/1));
  STEPC_RETURN_IF_ERROR(start(world_, collective, /*ticket=*/0));
  return wait(/*ticket=*/0, timeout);
}

absl::Status Communicator::broadcastAmong(std::span<const int> ranks, Collective broadcast,
                                          Seconds timeout) {
  if (std::ranges::equal(ranks, world_.ranks)) return runOnEveryRank(broadcast, timeout);
  size_t self = std::ranges::find(ranks, rank_) - ranks.begin();
  // Each round doubles the ranks that have the data.
  for (size_t informed = 1; informed < ranks.size() && self < ranks.size(); informed *= 2) {
    bool sends = self < informed;
    if (sends ? self + informed >= ranks.size() : self >= 2 * informed) continue;
    broadcast.kind = sends ? Collective::Kind::kSend : Collective::Kind::kReceive;
    broadcast.peer = ranks[sends ? self + informed : self - informed];
    STEPC_RETURN_IF_ERROR(runOnEveryRank(broadcast, timeout));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> Communicator::maximum(std::span<const int64_t> values,
                                                           Seconds timeout) {
  auto buffer = std::make_unique<std::vector<int64_t>>(values.begin(), values.end());
  absl::Status status = runOnEveryRank({.type = artifact::ElementType::I64,
                                        .reduction = artifact::Reduction::Max,
                                        .buffer = buffer->data(),
                                        .count = std::ssize(values)},
                                       timeout);
  if (status.ok()) return std::move(*buffer);
  absl::IgnoreLeak(buffer.release());  // The transport may still write to it.
  return status;
}

}  // namespace stepc
