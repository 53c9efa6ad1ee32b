// Environment variables.

#ifndef STEPC_RUNTIME_SUPPORT_ENVIRONMENT_H_
#define STEPC_RUNTIME_SUPPORT_ENVIRONMENT_H_

#include <cstdlib>
#include <string_view>

namespace stepc {

/// Empty if it is not set.
inline std::string_view environmentVariable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

}  // namespace stepc

#endif  // STEPC_RUNTIME_SUPPORT_ENVIRONMENT_H_
