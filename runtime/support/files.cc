#include "runtime/support/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>

#include "absl/strings/str_cat.h"

namespace stepc {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxLinks = 40;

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

/// A new file beside `target`, removed again unless it takes the target's place.
class Replacement {
 public:
  explicit Replacement(fs::path target) : target_(std::move(target)) {
    static std::atomic<int> counter = 0;
    do {
      path_ = target_.parent_path() / absl::StrCat(".stepc-", getpid(), "-", counter++, ".part");
      file_ = FileDescriptor(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    } while (!file_ && errno == EEXIST);
  }
  ~Replacement() {
    if (file_ && !committed_) unlink(path_.c_str());
  }

  const FileDescriptor& file() const { return file_; }

  bool commit() {
    struct stat old{};
    if (stat(target_.c_str(), &old) == 0) fchmod(file_.get(), old.st_mode & ACCESSPERMS);
    committed_ = fsync(file_.get()) == 0 && rename(path_.c_str(), target_.c_str()) == 0;
    return committed_;
  }

 private:
  fs::path target_;
  fs::path path_;
  FileDescriptor file_;
  bool committed_ = false;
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
  FileDescriptor file(open(std::string(path).c_str(), O_RDONLY | O_CLOEXEC));
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return lastError("read", path);
  // A pipe has no size, so the size is only a first guess.
  std::string bytes(info.st_size + BUFSIZ, '\0');
  size_t filled = 0;
  while (ssize_t count = read(file.get(), bytes.data() + filled, bytes.size() - filled)) {
    if (count < 0 && errno != EINTR) return lastError("read", path);
    if (count > 0) filled += count;
    if (filled == bytes.size()) bytes.resize(2 * filled);
  }
  bytes.resize(filled);
  return bytes;
}

absl::Status writeFileAtomically(std::string_view path, std::string_view bytes) {
  return writeFileAtomically(path, std::span(&bytes, 1));
}

absl::Status writeFileAtomically(std::string_view path, std::span<const std::string_view> pieces) {
  if (std::optional<fs::path> target = replaceableName(path)) {
    Replacement replacement(*target);
    if (writePieces(replacement.file(), pieces) && replacement.commit()) return absl::OkStatus();
    return lastError("write", path);
  }
  FileDescriptor file(open(std::string(path).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  return writePieces(file, pieces) ? absl::OkStatus() : lastError("write", path);
}

absl::Status checkWritable(std::string_view path) {
  if (std::optional<fs::path> target = replaceableName(path)) {
    Replacement trial(*target);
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
