#include "runtime/support/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace stepc {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;
/// No program and no artifact can be larger.
constexpr size_t kMaxBytesRead = size_t{1} << 31;

absl::Status lastError(std::string_view action, std::string_view path) {
  int number = errno;
  return absl::ErrnoToStatus(number, absl::StrCat("cannot ", action, " '", path, "'"));
}

/// Links under /proc, where /dev/stdout leads, stand for open files rather than for names.
bool isInProc(const fs::path& path) {
  struct statfs info{};
  return statfs(path.parent_path().c_str(), &info) == 0 && info.f_type == PROC_SUPER_MAGIC;
}

fs::path followLinks(fs::path path) {
  std::error_code ignored;
  for (int link = 0; link < kMaxLinks && !isInProc(path) && fs::is_symlink(path, ignored); ++link) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return path;
}

/// The name to rename a new file to, or nothing if `path` can only be opened.
std::optional<fs::path> replaceableName(const fs::path& path) {
  fs::path end = followLinks(path);
  if (!path.has_filename() || isInProc(end)) return std::nullopt;
  std::error_code ignored;
  fs::file_status status = fs::symlink_status(end, ignored);
  return !fs::exists(status) || fs::is_regular_file(status) ? std::optional(end) : std::nullopt;
}

/// The descriptor that a name such as /dev/stdout stands for, if it is open for writing. A socket,
/// or another user's pipe, cannot be opened again by name.
std::optional<int> ownOutput(const fs::path& path) {
  fs::path end = followLinks(path);
  std::error_code ignored;
  int number = 0;
  if (!isInProc(end) || !absl::SimpleAtoi(end.filename().native(), &number) ||
      fs::canonical(end.parent_path(), ignored) != fs::canonical("/proc/self/fd", ignored)) {
    return std::nullopt;
  }
  int flags = fcntl(number, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY ? std::optional(number) : std::nullopt;
}

FileDescriptor openToAppend(const fs::path& path) {
  std::optional<int> own = ownOutput(path);
  int number = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  return FileDescriptor(number < 0 && own ? fcntl(*own, F_DUPFD_CLOEXEC, 0) : number);
}

std::optional<mode_t> permissionsOf(const fs::path& path) {
  struct stat info{};
  if (stat(path.c_str(), &info) != 0) return std::nullopt;
  return info.st_mode & ACCESSPERMS;
}

/// A file that gets its name only when it is whole leaves nothing behind after a kill. Not every
/// system can make one.
enum class Naming { kWhenWhole, kAtOnce };

/// A new file beside `target`, removed again unless it takes the target's place.
class Replacement {
 public:
  Replacement(fs::path target, Naming naming)
      : target_(std::move(target)), folder_(target_.parent_path() / ".") {
    // Renaming would not mind that the file is read-only.
    if (access(target_.c_str(), W_OK) != 0 && errno != ENOENT) return;
    mode_t mode = permissionsOf(target_).value_or(DEFFILEMODE);
    auto create = [&](const char* name, int flags) {
      file_ = FileDescriptor(open(name, O_WRONLY | O_CLOEXEC | flags, mode));
      return static_cast<bool>(file_);
    };
    if (naming == Naming::kWhenWhole) {
      create(folder_.c_str(), O_TMPFILE);
    } else {
      takeName([&](const char* name) { return create(name, O_CREAT | O_EXCL); });
    }
  }
  ~Replacement() {
    if (!name_.empty()) unlink(name_.c_str());
  }

  const FileDescriptor& file() const { return file_; }

  bool commit() {
    // The umask may have taken some away.
    if (std::optional<mode_t> mode = permissionsOf(target_)) fchmod(file_.get(), *mode);
    auto link = [&](const char* name) {
      std::string self = absl::StrCat("/proc/self/fd/", file_.get());
      return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (fsync(file_.get()) != 0 || (name_.empty() && !takeName(link))) return false;
    if (rename(name_.c_str(), target_.c_str()) != 0) return false;
    name_.clear();
    return true;
  }

 private:
  /// Tries names until `create` finds one free.
  bool takeName(absl::FunctionRef<bool(const char*)> create) {
    static std::atomic<int> counter = 0;
    do {
      fs::path name = folder_ / absl::StrCat(".stepc-", getpid(), "-", counter++, ".part");
      if (create(name.c_str())) name_ = name;
    } while (name_.empty() && errno == EEXIST);
    return !name_.empty();
  }

  fs::path target_;
  fs::path folder_;
  fs::path name_;
  FileDescriptor file_;
};

bool writePieces(const FileDescriptor& file, std::span<const std::string_view> pieces) {
  if (!file) return false;
  for (std::string_view piece : pieces) {
    if (!file.writeAll(piece)) return false;
  }
  return true;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

bool FileDescriptor::writeAll(std::string_view bytes) const {
  while (!bytes.empty()) {
    ssize_t written = write(number_, bytes.data(), bytes.size());
    if (written < 0 && errno == EAGAIN) {
      // An inherited descriptor may be set not to block.
      pollfd room{.fd = number_, .events = POLLOUT, .revents = 0};
      poll(&room, 1, /*timeout=*/-1);
    } else if (written < 0 && errno != EINTR) {
      return false;
    }
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

absl::StatusOr<std::string> readFile(std::string_view path) {
  // Standard input may be a socket, which cannot be opened by name.
  FileDescriptor file(path == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(std::string(path).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return lastError("read", path);
  auto tooLarge = [&] {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read '", path, "': it is larger than 2 GiB"));
  };
  if (std::cmp_greater(info.st_size, kMaxBytesRead)) return tooLarge();
  // A pipe has no size, so the size is only a first guess.
  std::string bytes(info.st_size + BUFSIZ, '\0');
  size_t filled = 0;
  while (ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled)) {
    if (count < 0 && errno != EINTR) return lastError("read", path);
    if (count > 0) filled += count;
    if (filled > kMaxBytesRead) return tooLarge();
    if (filled == bytes.size()) bytes.resize(std::min(2 * filled, kMaxBytesRead + 1));
  }
  bytes.resize(filled);
  return bytes;
}

absl::Status writeFileAtomically(std::string_view path, std::string_view bytes) {
  return writeFileAtomically(path, std::span(&bytes, 1));
}

absl::Status writeFileAtomically(std::string_view path, std::span<const std::string_view> pieces) {
  if (std::optional<fs::path> target = replaceableName(path)) {
    auto replace = [&](Naming naming) {
      Replacement replacement(*target, naming);
      bool replaced = writePieces(replacement.file(), pieces) && replacement.commit();
      return replaced ? absl::OkStatus() : lastError("write", path);
    };
    return replace(Naming::kWhenWhole).ok() ? absl::OkStatus() : replace(Naming::kAtOnce);
  }
  FileDescriptor file = openToAppend(path);
  return writePieces(file, pieces) ? absl::OkStatus() : lastError("write", path);
}

absl::Status checkWritable(std::string_view path) {
  if (std::optional<fs::path> target = replaceableName(path)) {
    Replacement trial(*target, Naming::kAtOnce);
    return trial.file() ? absl::OkStatus() : lastError("write", path);
  }
  if (ownOutput(path)) return absl::OkStatus();
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    errno = EISDIR;
  } else if (fs::is_socket(path, ignored)) {
    errno = ENXIO;
  } else if (access(std::string(path).c_str(), W_OK) == 0) {
    return absl::OkStatus();
  }
  return lastError("write", path);
}

}  // namespace stepc
