#include "runtime/cache/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <functional>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/cache/entry_file.h"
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
/// frees it if its holder dies.
class BuildLock {
 public:
  explicit BuildLock(fs::path path)
      : path_(std::move(path)),
        file_(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR)) {}
  ~BuildLock() {
    if (!isHeld_) return;
    if (hasItsName()) unlink(path_.c_str());
    // Closing is not enough if the process has forked meanwhile.
    flock(file_.get(), LOCK_UN);
  }

  /// False only if someone else has it.
  bool tryToTake() {
    if (!file_) return true;
    if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) return false;
    // Without its name, the lock's holder has finished. If that stored nothing, the others who
    // waited are unlikely to, and should not now build one after another.
    isHeld_ = hasItsName();
    if (!isHeld_) flock(file_.get(), LOCK_UN);
    return true;
  }

  /// `patience` covers a holder that is stopped.
  absl::Status await(std::chrono::milliseconds patience, const std::function<bool()>& keepWaiting) {
    auto deadline = std::chrono::steady_clock::now() + patience;
    while (!tryToTake() && std::chrono::steady_clock::now() < deadline) {
      if (keepWaiting && !keepWaiting()) return absl::CancelledError("cancelled");
      std::this_thread::sleep_for(5ms);
    }
    return absl::OkStatus();
  }

 private:
  bool hasItsName() const {
    struct stat own{}, named{};
    return fstat(file_.get(), &own) == 0 && stat(path_.c_str(), &named) == 0 &&
           own.st_ino == named.st_ino;
  }

  fs::path path_;
  FileDescriptor file_;
  bool isHeld_ = false;
};

absl::StatusOr<std::string> load(const fs::path& path) {
  STEPC_ASSIGN_OR_RETURN(EntryFile file, readEntryFile(path));
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // Eviction goes by this time.
  return std::move(file.artifact);
}

bool isKey(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, absl::ascii_isxdigit);
}

struct OwnFile {
  enum class Kind { kEntry, kLock, kPart };

  Kind kind;
  fs::path path;
  uint64_t bytes;
  fs::file_time_type modified;

  bool isAbandoned() const {
    return kind != Kind::kEntry && fs::file_time_type::clock::now() - modified > 24h;
  }
};

std::optional<OwnFile::Kind> kindOf(const fs::path& path) {
  using enum OwnFile::Kind;
  if (path.filename().native().starts_with(".stepc-") && path.extension() == ".part") return kPart;
  if (!isKey(path.stem().native())) return std::nullopt;
  if (path.extension() == kEntrySuffix) return kEntry;
  return path.extension() == kLockSuffix ? std::optional(kLock) : std::nullopt;
}

/// The directory may hold other files too. The newest comes first.
std::vector<OwnFile> ownFilesIn(const fs::path& directory) {
  std::vector<OwnFile> files;
  std::error_code listing, ignored;
  for (fs::directory_iterator file(directory, listing), end; !listing && file != end;
       file.increment(listing)) {
    std::optional<OwnFile::Kind> kind = kindOf(file->path());
    if (!kind) continue;
    std::error_code notRegular;
    uint64_t bytes = file->file_size(notRegular);
    if (!notRegular) files.push_back({*kind, file->path(), bytes, file->last_write_time(ignored)});
  }
  std::ranges::sort(files, std::greater(), &OwnFile::modified);
  return files;
}

void evict(const fs::path& directory, uint64_t limitBytes) {
  uint64_t total = 0;
  for (const OwnFile& file : ownFilesIn(directory)) {
    bool isEntry = file.kind == OwnFile::Kind::kEntry;
    if (isEntry) total += file.bytes;
    std::error_code ignored;
    if (isEntry ? total > limitBytes : file.isAbandoned()) fs::remove(file.path, ignored);
  }
}

absl::Status store(const fs::path& path, std::string_view note, std::string_view artifact,
                   uint64_t limitBytes) {
  uint64_t bytes = entryFileBytes(note, artifact);
  if (bytes > limitBytes) {
    return failedPrecondition("its ", bytes, " bytes exceed STEPC_CACHE_LIMIT_MB");
  }
  evict(path.parent_path(), limitBytes - bytes);
  return writeEntryFile(path, note, artifact);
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
    std::string_view key, absl::FunctionRef<absl::StatusOr<std::string>()> build,
    const Hooks& hooks) const {
  if (!isKey(key)) return invalidArgument("the cache key '", key, "' is not hexadecimal");
  Entry entry{.bytes = {}, .hit = false, .warnings = settingWarnings_};
  auto warn = [&](std::string_view consequence, const absl::Status& cause) {
    if (!cause.ok()) entry.warnings.push_back(absl::StrCat(consequence, ": ", cause.message()));
  };
  auto hit = [&](std::string bytes) { return Entry{std::move(bytes), true, entry.warnings}; };
  auto noteFor = [&](Miss miss) { return hooks.note ? hooks.note(miss) : std::string(); };

  if (absl::Status usable = preparePrivateDirectory(options_.directory); !usable.ok()) {
    warn("compiling without the cache", usable);
    noteFor(Miss::kUnusableCache);
    STEPC_ASSIGN_OR_RETURN(entry.bytes, build());
    return entry;
  }
  fs::path path = options_.directory / absl::StrCat(key, kEntrySuffix);
  if (absl::StatusOr<std::string> stored = load(path); stored.ok()) return hit(*std::move(stored));

  BuildLock lock(options_.directory / absl::StrCat(key, kLockSuffix));
  STEPC_RETURN_IF_ERROR(lock.await(options_.patience, hooks.keepWaiting));
  absl::StatusOr<std::string> stored = load(path);
  if (stored.ok()) return hit(*std::move(stored));
  bool isDamaged = !absl::IsNotFound(stored.status());
  if (isDamaged) warn("replacing a cache entry", stored.status());
  std::string note = noteFor(isDamaged ? Miss::kDamaged : Miss::kAbsent);
  STEPC_ASSIGN_OR_RETURN(entry.bytes, build());
  warn("the compiled step was not cached", store(path, note, entry.bytes, options_.limitBytes));
  return entry;
}

std::vector<Cache::Listing> Cache::list(size_t most) const {
  std::vector<Listing> entries;
  for (const OwnFile& file : ownFilesIn(options_.directory)) {
    if (file.kind != OwnFile::Kind::kEntry || entries.size() == most) continue;
    entries.push_back({file.path.stem(), file.bytes, file.modified, readEntryNote(file.path)});
  }
  return entries;
}

absl::StatusOr<std::string> Cache::peek(const Listing& entry) const {
  STEPC_ASSIGN_OR_RETURN(EntryFile file,
                         readEntryFile(options_.directory / absl::StrCat(entry.key, kEntrySuffix)));
  return std::move(file.artifact);
}

absl::Status Cache::clear() const {
  for (const OwnFile& file : ownFilesIn(options_.directory)) {
    std::error_code error;
    if (file.kind == OwnFile::Kind::kEntry || file.isAbandoned()) {
      fs::remove(file.path, error);
    } else if (file.kind == OwnFile::Kind::kLock) {
      BuildLock(file.path).tryToTake();  // Letting go of it removes it.
    }
    if (error)
      return absl::ErrnoToStatus(error.value(), "cannot remove '" + file.path.native() + "'");
  }
  return absl::OkStatus();
}

}  // namespace stepc
