// Helpers for making and passing on Abseil statuses.

#ifndef STEPC_RUNTIME_SUPPORT_STATUS_H_
#define STEPC_RUNTIME_SUPPORT_STATUS_H_

#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#define STEPC_RETURN_IF_ERROR(expression) \
  if (absl::Status stepcStatus = (expression); !stepcStatus.ok()) return stepcStatus

#define STEPC_ASSIGN_OR_RETURN(target, expression) \
  STEPC_ASSIGN_OR_RETURN_VIA(STEPC_JOIN(stepcResult, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define STEPC_ASSIGN_OR_RETURN_VIA(result, target, expression) \
  auto result = (expression);                                  \
  if (!result.ok()) return std::move(result).status();         \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define STEPC_JOIN(a, b) STEPC_JOIN_EXPANDED(a, b)
#define STEPC_JOIN_EXPANDED(a, b) a##b

namespace stepc {

template <typename... Pieces>
absl::Status invalidArgument(const Pieces&... pieces) {
  return absl::InvalidArgumentError(absl::StrCat(pieces...));
}

template <typename... Pieces>
absl::Status failedPrecondition(const Pieces&... pieces) {
  return absl::FailedPreconditionError(absl::StrCat(pieces...));
}

/// Puts "`context`: " before the message of an error.
template <typename... Pieces>
absl::Status withContext(const absl::Status& status, const Pieces&... context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context..., ": ", status.message())};
}

}  // namespace stepc

#endif  // STEPC_RUNTIME_SUPPORT_STATUS_H_
