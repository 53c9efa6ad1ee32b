// The disk cache of compiled artifacts, shared by a user's processes.

#ifndef STEPC_RUNTIME_CACHE_CACHE_H_
#define STEPC_RUNTIME_CACHE_CACHE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"

namespace stepc {

class Cache {
 public:
  struct Entry {
    std::string bytes;
    bool hit = false;
    /// Trouble with the cache never fails a build, and is reported here.
    std::vector<std::string> warnings;
  };

  struct Options {
    std::filesystem::path directory;
    /// Beyond this, the entries that were used longest ago are removed.
    uint64_t limitBytes = uint64_t{1} << 30;
    /// How long to wait for someone else's build of the same key before building too.
    std::chrono::milliseconds patience = std::chrono::minutes(2);
  };

  explicit Cache(Options options);

  /// In $STEPC_CACHE_DIR, $XDG_CACHE_HOME/stepc or ~/.cache/stepc, and limited to
  /// $STEPC_CACHE_LIMIT_MB.
  static Cache fromEnvironment();

  /// Returns the artifact stored under the hexadecimal `key`, or else builds and stores it. Of
  /// concurrent callers, in any process, one builds. A stored artifact that does not parse is
  /// built again.
  absl::StatusOr<Entry> getOrBuild(std::string_view key,
                                   absl::FunctionRef<absl::StatusOr<std::string>()> build) const;

 private:
  Options options_;
  std::vector<std::string> settingWarnings_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_CACHE_CACHE_H_
