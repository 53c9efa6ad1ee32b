// Keeps deeply nested JSON from the code that copies and prints it, which recurses.

#ifndef STEPC_RUNTIME_JSON_NESTING_H_
#define STEPC_RUNTIME_JSON_NESTING_H_

#include <string_view>

#include "absl/status/status.h"

namespace stepc {

/// Says nothing about whether the text is otherwise well formed.
absl::Status checkJsonNesting(std::string_view text);

}  // namespace stepc

#endif  // STEPC_RUNTIME_JSON_NESTING_H_
