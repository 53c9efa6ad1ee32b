#include "runtime/cache/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/artifact/format.h"
#include "runtime/support/environment.h"
#include "runtime/support/files.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::string_view kEntrySuffix = ".stepc-cached";
constexpr std::string_view kLockSuffix = ".stepc-lock";

fs::path directoryFromEnvironment() {
  if (auto path = environmentVariable("STEPC_CACHE_DIR"); !path.empty()) return path;
  if (auto path = environmentVariable("XDG_CACHE_HOME"); !path.empty())
    return fs::path(path) / "stepc";
  if (auto path = environmentVariable("HOME"); !path.empty())
    return fs::path(path) / ".cache/stepc";
  return {};
}

/// Entries hold native code, so nobody else may be able to put one in the directory.
absl::Status preparePrivateDirectory(const fs::path& directory) {
  if (directory.empty()) return failedPrecondition("neither STEPC_CACHE_DIR nor HOME is set");
  std::error_code ignored;
  fs::create_directories((directory / "").parent_path().parent_path(), ignored);
  std::string name = absl::StrCat("'", directory.native(), "'");
  struct stat info{};
  if ((mkdir(directory.c_str(), S_IRWXU) != 0 && errno != EEXIST) ||
      stat(directory.c_str(), &info) != 0) {
    return absl::ErrnoToStatus(errno, "cannot create " + name);
  }
  if (!S_ISDIR(info.st_mode)) return failedPrecondition(name, " is not a directory");
  if (info.st_uid != geteuid()) return failedPrecondition(name, " belongs to another user");
  if (info.st_mode & (S_IWGRP | S_IWOTH)) {
    return failedPrecondition("other users can write to ", name, "; run chmod go-w on it");
  }
  return absl::OkStatus();
}

/// The right to build one key. It only saves work, so failing to get it is no error. The kernel
/// frees it if its holder dies, and `patience` covers a holder that is stopped.
class BuildLock {
 public:
  BuildLock(fs::path path, std::chrono::milliseconds patience)
      : path_(std::move(path)),
        file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {
    auto deadline = std::chrono::steady_clock::now() + patience;
    while (file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
           std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(5ms);
    }
  }
  ~BuildLock() {
    if (!file_) return;
    unlink(path_.c_str());
    // Closing is not enough if the process has forked meanwhile.
    flock(file_.get(), LOCK_UN);
  }

 private:
  fs::path path_;
  FileDescriptor file_;
};

absl::StatusOr<std::string> load(const fs::path& path) {
  STEPC_ASSIGN_OR_RETURN(std::string bytes, readFile(path.native()));
  STEPC_RETURN_IF_ERROR(withContext(artifact::parse(bytes).status(), "'", path.native(), "'"));
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Eviction goes by this time.
  return bytes;
}

/// Whether the file is one that a killed build left behind.
bool isAbandoned(const fs::path& path, fs::file_time_type modified) {
  bool temporary = path.extension() == kLockSuffix ||
                   (path.filename().native().starts_with(".stepc-") && path.extension() == ".part");
  return temporary && fs::file_time_type::clock::now() - modified > 24h;
}

/// Touches only the cache's own files, since the directory may hold others.
void evict(const fs::path& directory, uint64_t limitBytes) {
  struct Stored {
    fs::file_time_type used;
    uint64_t bytes;
    fs::path path;
  };
  std::vector<Stored> entries;
  std::error_code listing, ignored;
  for (fs::directory_iterator file(directory, listing), end; !listing && file != end;
       file.increment(listing)) {
    std::error_code gone;
    Stored stored{file->last_write_time(ignored), file->file_size(gone), file->path()};
    if (gone) continue;
    if (stored.path.extension() == kEntrySuffix) {
      entries.push_back(std::move(stored));
    } else if (isAbandoned(stored.path, stored.used)) {
      fs::remove(stored.path, ignored);
    }
  }
  std::ranges::sort(entries, std::greater(), &Stored::used);
  uint64_t total = 0;
  for (const Stored& entry : entries) {
    total += entry.bytes;
    if (total > limitBytes) fs::remove(entry.path, ignored);
  }
}

absl::Status store(const fs::path& path, std::string_view bytes, uint64_t limitBytes) {
  if (bytes.size() > limitBytes) {
    return failedPrecondition("its ", bytes.size(), " bytes exceed STEPC_CACHE_LIMIT_MB");
  }
  evict(path.parent_path(), limitBytes - bytes.size());
  return writeFileAtomically(path.native(), bytes);
}

}  // namespace

Cache::Cache(Options options) : options_(std::move(options)) {}

Cache Cache::fromEnvironment() {
  Cache cache({.directory = directoryFromEnvironment()});
  std::string_view limit = environmentVariable("STEPC_CACHE_LIMIT_MB");
  if (uint32_t megabytes = 0; absl::SimpleAtoi(limit, &megabytes)) {
    cache.options_.limitBytes = uint64_t{megabytes} << 20;
  } else if (!limit.empty()) {
    cache.settingWarnings_.push_back(
        absl::StrCat("ignoring STEPC_CACHE_LIMIT_MB='", limit, "', which is not a whole number"));
  }
  return cache;
}

absl::StatusOr<Cache::Entry> Cache::getOrBuild(
    std::string_view key, absl::FunctionRef<absl::StatusOr<std::string>()> build) const {
  if (key.empty() || !std::ranges::all_of(key, absl::ascii_isxdigit)) {
    return invalidArgument("the cache key '", key, "' is not hexadecimal");
  }
  Entry entry{.bytes = {}, .hit = false, .warnings = settingWarnings_};
  auto warn = [&](std::string_view consequence, const absl::Status& cause) {
    if (!cause.ok()) entry.warnings.push_back(absl::StrCat(consequence, ": ", cause.message()));
  };
  auto hit = [&](std::string bytes) { return Entry{std::move(bytes), true, entry.warnings}; };

  if (absl::Status usable = preparePrivateDirectory(options_.directory); !usable.ok()) {
    warn("compiling without the cache", usable);
    STEPC_ASSIGN_OR_RETURN(entry.bytes, build());
    return entry;
  }
  fs::path path = options_.directory / absl::StrCat(key, kEntrySuffix);
  if (absl::StatusOr<std::string> stored = load(path); stored.ok()) return hit(*std::move(stored));

  BuildLock lock(options_.directory / absl::StrCat(key, kLockSuffix), options_.patience);
  absl::StatusOr<std::string> stored = load(path);
  if (stored.ok()) return hit(*std::move(stored));
  if (!absl::IsNotFound(stored.status())) warn("replacing a cache entry", stored.status());
  STEPC_ASSIGN_OR_RETURN(entry.bytes, build());
  warn("the compiled step was not cached", store(path, entry.bytes, options_.limitBytes));
  return entry;
}

}  // namespace stepc
