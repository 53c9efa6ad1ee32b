#include "runtime/collectives/host_communicator.h"

#include "absl/status/status.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

static_assert(static_cast<int>(artifact::ElementType::MAX) == STEPC_F8E5M2);
static_assert(static_cast<int>(artifact::Reduction::MAX) == STEPC_PRODUCT);
static_assert(static_cast<int>(Collective::Kind::kBroadcast) == STEPC_BROADCAST);

absl::Status toStatus(const char* message) {
  return message ? absl::UnavailableError(message) : absl::OkStatus();
}

class HostCommunicator final : public Communicator {
 public:
  explicit HostCommunicator(const stepc_host_collectives& host)
      : Communicator(host.rank, host.world_size), host_(host) {}

 private:
  absl::Status doPrepare(const Group&, int) override { return absl::OkStatus(); }

  absl::Status doStart(const Group& group, const Collective& collective, int ticket) override {
    stepc_collective request{.struct_size = sizeof request,
                             .kind = static_cast<int32_t>(collective.kind),
                             .type = static_cast<int32_t>(collective.type),
                             .reduction = static_cast<int32_t>(collective.reduction),
                             .axis = group.axis,
                             .ticket = ticket,
                             .buffer = collective.buffer,
                             .count = collective.count,
                             .peer = 0,
                             .tag = 0};
    return toStatus(host_.start(host_.user, &request));
  }

  absl::Status doWait(int ticket, Seconds timeout) override {
    return toStatus(host_.wait(host_.user, ticket, timeout.count()));
  }

  stepc_host_collectives host_;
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
