// Moves state between the ranks that hold it and those that want it, outside any step.

#ifndef STEPC_RUNTIME_EXECUTOR_STATE_EXCHANGE_H_
#define STEPC_RUNTIME_EXECUTOR_STATE_EXCHANGE_H_

#include <cstddef>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"
#include "runtime/device/context.h"
#include "runtime/device/device_step.h"

namespace stepc {

/// Everything goes through host memory, since NCCL has a communicator only for the axes that the
/// step uses. runtime/include/stepc/runtime.h has the contract of each function.
class StateExchange {
 public:
  /// `step` was made from `request`, in `context`.
  StateExchange(const StepRequest& request, Context& context, const DeviceStep& step)
      : request_(request), context_(context), step_(step) {}

  absl::Status broadcast(std::span<const Buffer> states);
  /// An error in `states` is passed on to the other ranks.
  absl::Status gather(const absl::StatusOr<std::span<const Buffer>>& states, size_t index,
                      const Buffer& whole);

 private:
  int piecesOf(size_t index) const;
  /// The ranks that hold one piece of a state, ascending.
  std::vector<int> holdersOf(size_t index, int piece) const;

  absl::Status checkWhole(size_t index, const Buffer& whole) const;
  /// Collective. The ranks that want the state, unless any has refused.
  absl::StatusOr<std::vector<int>> settleGather(const absl::Status& own, size_t index, bool wants);

  /// Copies `source`, part of a bound state on the first of `ranks`, to host memory on them all.
  /// That rank may pass no `destination`.
  absl::Status spread(size_t index, std::span<const int> ranks, const Buffer& source,
                      void* destination);
  absl::Status broadcastOne(size_t index, std::span<const int> holders, const Buffer& state);

  StepRequest request_;
  Context& context_;
  const DeviceStep& step_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_EXECUTOR_STATE_EXCHANGE_H_
