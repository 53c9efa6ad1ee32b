// Dispatch on the kind of a command.

#ifndef STEPC_RUNTIME_ARTIFACT_ACTIONS_H_
#define STEPC_RUNTIME_ARTIFACT_ACTIONS_H_

#include <cstdint>

#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

/// Calls `visitor` with the table that `action` holds, which must be of a known kind.
template <typename Visitor>
auto visit(const ActionUnion& action, Visitor&& visitor) {
  switch (action.type) {
    case Action::Launch:
      return visitor(*action.AsLaunch());
    case Action::Matmul:
      return visitor(*action.AsMatmul());
    case Action::Copy:
      return visitor(*action.AsCopy());
    case Action::Zero:
      return visitor(*action.AsZero());
    case Action::Allreduce:
      return visitor(*action.AsAllreduce());
    case Action::Wait:
      return visitor(*action.AsWait());
    case Action::ReportFault:
      return visitor(*action.AsReportFault());
    case Action::Send:
      return visitor(*action.AsSend());
    case Action::Receive:
      return visitor(*action.AsReceive());
    case Action::ReduceScatter:
      return visitor(*action.AsReduceScatter());
    case Action::AllGather:
      return visitor(*action.AsAllGather());
    case Action::Shard:
      return visitor(*action.AsShard());
    case Action::Attention:
      return visitor(*action.AsAttention());
    case Action::NONE:
      break;
  }
  __builtin_unreachable();
}

/// The completion that an action takes or waits for in `task`.
template <typename Kind>
int64_t completionIn(const Task& task, const Kind& action) {
  if constexpr (requires { action.per_slot; }) {
    if (action.per_slot) return int64_t{action.completion} + task.slot();
  }
  return action.completion;
}

/// How far past the start of its buffer an address lies in `task`.
template <typename Integer = int64_t>
Integer offsetIn(const Task& task, const Address& address) {
  return address.offset() + Integer{task.micro_batch()} * address.micro_batch_stride() +
         Integer{task.slot()} * address.slot_stride();
}

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_ACTIONS_H_
