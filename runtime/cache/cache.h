// The disk cache of compiled artifacts, shared by a user's processes.

#ifndef STEPC_RUNTIME_CACHE_CACHE_H_
#define STEPC_RUNTIME_CACHE_CACHE_H_

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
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

  enum class Miss { kAbsent, kDamaged, kUnusableCache };

  /// Either may be null.
  struct Hooks {
    /// Comes before a build, and gives one line to keep with its result.
    std::function<std::string(Miss)> note;
    /// Is asked again and again while someone else builds the same key. False cancels.
    std::function<bool()> keepWaiting;
  };

  struct Listing {
    std::string key;
    uint64_t bytes;
    std::filesystem::file_time_type used;
    /// Empty if it is damaged.
    std::string note;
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
                                   absl::FunctionRef<absl::StatusOr<std::string>()> build,
                                   const Hooks& hooks = {}) const;

  /// The entries that were used last, and the latest first.
  std::vector<Listing> list(size_t most = SIZE_MAX) const;
  /// The entry's artifact. This does not count as a use.
  absl::StatusOr<std::string> peek(const Listing& entry) const;
  /// Removes every entry and what killed builds have left, but no other file.
  absl::Status clear() const;

  const Options& options() const { return options_; }

 private:
  Options options_;
  std::vector<std::string> settingWarnings_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_CACHE_CACHE_H_
