#include "runtime/support/files.h"

#include <fcntl.h>
#include <linux/magic.h>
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

/// The name to rename a new file to, or nothing if `path` can only be opened.
std::optional<fs::path> replaceableName(fs::path path) {
  if (!path.has_filename()) return std::nullopt;
  for (int link = 0; link < kMaxLinks && !isInProc(path); ++link) {
    std::error_code ignored;
    fs::file_status status = fs::symlink_status(path, ignored);
    if (!fs::exists(status) || fs::is_regular_file(status)) return path;
    if (!fs::is_symlink(status)) break;
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return std::nullopt;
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
    auto create = [&](const char* name, int flags) {
      file_ = FileDescriptor(open(name, O_WRONLY | O_CLOEXEC | flags, 0666));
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
    struct stat old{};
    if (stat(target_.c_str(), &old) == 0) fchmod(file_.get(), old.st_mode & ACCESSPERMS);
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
    if (written < 0 && errno != EINTR) return false;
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
  FileDescriptor file(open(std::string(path).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return writePieces(file, pieces) ? absl::OkStatus() : lastError("write", path);
}

absl::Status checkWritable(std::string_view path) {
  if (std::optional<fs::path> target = replaceableName(path)) {
    Replacement trial(*target, Naming::kAtOnce);
    return trial.file() ? absl::OkStatus() : lastError("write", path);
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    errno = EISDIR;
  } else if (access(std::string(path).c_str(), W_OK) == 0) {
    return absl::OkStatus();
  }
  return lastError("write", path);
}

}  // namespace stepc
